import type { PluginLog } from '../../adapter/api/plugin-host.js';
import type { SkillHost } from '../../adapter/api/skill-protocol.js';
import type { PluginRegistry } from '../../adapter/plugin-registry.js';
import { namesMergeSkill } from '../../config/merge-skill.js';
import type { Profile } from '../../config/profile.js';
import { failuresOf, type Finding, ok, warning } from './findings.js';

/** Opens each skill protocol as a runner would, and calls no skill. */
export async function checkSkills(
  plugins: PluginRegistry,
  host: SkillHost,
  profile: Profile,
): Promise<Finding[]> {
  const merges = profile.pool ? profile.skills.local.filter(namesMergeSkill) : [];
  const findings = [...new Set(profile.skills.protocols)].map((name) =>
    checkProtocol(plugins, name, host, name === 'local' ? merges : []),
  );
  return (await Promise.all(findings)).flat();
}

async function checkProtocol(
  plugins: PluginRegistry,
  name: string,
  host: SkillHost,
  builtIn: readonly string[],
): Promise<Finding[]> {
  const check = `skills ${name}`;
  const fix = 'Correct the settings of skills, or install what they name.';
  const complaints: Finding[] = [];
  const complain: PluginLog['warn'] = (message, fields = {}) =>
    void complaints.push(warning(check, [message, ...Object.values(fields)].join(': '), fix));
  const log = { debug: ignore, info: ignore, warn: complain, error: complain };
  try {
    const caller = await plugins.skillProtocol(name).open({ ...host, log });
    const served = [...builtIn, ...(caller ? (caller.entrypoints ?? caller.endpoints ?? ['any skill']) : [])];
    return [
      ...complaints,
      served.length > 0
        ? ok(check, `It serves ${served.join(', ')}.`)
        : warning(check, 'It is off, because it has no skill, origin or server.', fix),
    ];
  } catch (error) {
    return failuresOf(check, error, fix);
  }
}

function ignore(): void {}
