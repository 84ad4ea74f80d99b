import { pickInstalledAgent } from '../../adapter/installed-agent.js';
import { profileFromAgent } from '../../config/agent/agent-profile.js';
import { readDescriptionFile } from '../../config/agent/description-file.js';
import { profileFromSettings } from '../../config/env-profile.js';
import { SettingsError } from '../../errors/errors.js';
import type { Profile } from '../../config/profile.js';
import type { Settings } from '../../config/settings.js';
import { withChecksByDefault } from '../../host/profiles.js';
import type { Agent } from '../../protocol/identity.js';
import { permissionFindings } from './check-control-plane.js';
import { failuresOf, type Finding, ok, warning } from './findings.js';

export interface ProfileChoice {
  readonly repo?: readonly string[];
  /** The file of an Agent description. */
  readonly agent?: string;
}

interface ProfileReport {
  readonly findings: Finding[];
  readonly profile?: Profile;
}

/** The profile that a runner would start with. `known` is the Control Plane's word on its agent, if it gave one. */
export async function checkProfile(
  settings: Settings,
  { repo, agent: file }: ProfileChoice,
  known: Agent | null | undefined,
): Promise<ProfileReport> {
  const { mode } = settings.runner;
  try {
    if (file !== undefined) return await fromFile(settings, file, repo);
    if (mode === 'env' || repo !== undefined) return await fromVariables(settings, repo);
    if (known) return found(profileFromAgent(known, settings), `the description of agent ${known.key}`);
    if (known === null && mode === 'revision') {
      throw new SettingsError(
        "CONTROL_PLANE_AGENT_CONFIG is revision, but the runner is no agent. Give it an agent's key, or set that to env.",
      );
    }
    if (known === null || settings.profile.adapter) return await fromVariables(settings);
    const message =
      'The agent and the repositories were not checked: the Control Plane may hold their description.';
    return { findings: [warning('settings', message, 'Mend the connection, or give --agent <file>.')] };
  } catch (error) {
    return { findings: failuresOf('settings', error, 'Correct it, and run this again.') };
  }
}

async function fromFile(settings: Settings, file: string, forge?: readonly string[]): Promise<ProfileReport> {
  const { document, description, warnings } = await readDescriptionFile(file, settings.environment);
  const revision = { id: '', revision: 1, spec: document.spec };
  const agent = { key: document.key, workspaceId: description.spec.work.workspace ?? null, revision };
  const own = profileFromAgent(agent, settings);
  const described =
    forge && !own.pool ? { ...own, pool: profileFromSettings(settings, { forge }).pool } : own;
  const { findings, profile } = found(
    isLocal(settings) ? withChecksByDefault(described, document.spec) : described,
    file,
  );
  return {
    profile,
    findings: [
      ...findings,
      ...permissionFindings(description.spec.identity.permissions, profile),
      ...warnings.map((text) => warning('settings', text, 'Correct the description.')),
    ],
  };
}

async function fromVariables(settings: Settings, forge?: readonly string[]): Promise<ProfileReport> {
  // `up` and `exec` pick an installed agent, and `run` does not.
  const picks = isLocal(settings) && settings.profile.adapter === null;
  const adapter = (picks && (await pickInstalledAgent(settings))) || undefined;
  return found(profileFromSettings(settings, { forge, adapter, checks: isLocal(settings) }), 'the variables');
}

/** Whether the settings are those of `up` or `exec`. */
const isLocal = ({ connection }: Settings): boolean => connection.server === null;

function found(profile: Profile, source: string): ProfileReport {
  return { profile, findings: [ok('settings', `The runner's work is set by ${source}.`)] };
}
