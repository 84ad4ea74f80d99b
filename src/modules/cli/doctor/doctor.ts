import 'reflect-metadata';
import { isDeepStrictEqual } from 'node:util';
import type { Command } from 'commander';
import { readDescriptionFile } from '../../config/agent/description-file.js';
import type { CoreServices } from '../../config/core-services.js';
import { profileImports } from '../../host/context.js';
import { startCore } from '../../host/core.js';
import { plural } from '../../logging/plain-text.js';
import { settingsSources } from '../command-settings.js';
import { refuseClashes } from '../daemon/up-agents.js';
import { print, printJson, table } from '../output.js';
import { checkAgents } from './check-agents.js';
import { checkControlPlane, permissionFindings } from './check-control-plane.js';
import { checkHost, checkPublishHook, checkSandbox } from './check-host.js';
import { checkProfile, type ProfileChoice } from './check-profile.js';
import { checkRepositories } from './check-repositories.js';
import { checkTestServices } from './check-test-services.js';
import { failuresOf, type Finding } from './findings.js';

export interface DoctorOptions {
  readonly repo?: readonly string[];
  readonly agent?: readonly string[];
  readonly adapter?: string;
  readonly pullRequests?: boolean;
  readonly issueLabel?: string;
  readonly json?: boolean;
}

const MARKS = { ok: 'ok', warning: 'WARN', failure: 'FAIL' } as const;

/** Exit status: 0 with no failure, 2 for bad settings, 1 for any other. */
export async function runDoctor(command: Command, options: DoctorOptions): Promise<void> {
  const findings = await examine(command, options);
  const failures = findings.filter(({ status }) => status === 'failure');
  if (options.json) printJson({ ok: failures.length === 0, findings });
  else print(...table(findings.flatMap(rowsOf)), '', verdict(failures.length));
  if (failures.length > 0) process.exitCode = failures.some(({ check }) => check === 'settings') ? 2 : 1;
}

async function examine(command: Command, options: DoctorOptions): Promise<Finding[]> {
  let core: CoreServices;
  try {
    const sources = settingsSources(command, {
      CONTROL_PLANE_AGENT_ADAPTER: options.adapter,
      CONTROL_PLANE_PULL_REQUESTS: options.pullRequests ? 'on' : undefined,
      CONTROL_PLANE_ISSUE_LABEL: options.issueLabel,
    });
    core = await startCore(sources, () => ({ level: 'silent' }));
  } catch (error) {
    return failuresOf('settings', error, 'Correct it, and run this again.');
  }
  const mask = (text: string): string => core.secrets.mask(text);
  const findings = [...(await clashesIn(core, options)), ...(await checkTeam(core, options))];
  return findings.map((each) => ({ ...each, message: mask(each.message), fix: each.fix && mask(each.fix) }));
}

async function clashesIn(
  { settings }: CoreServices,
  { repo = [], agent: files }: DoctorOptions,
): Promise<Finding[]> {
  const reading = files?.map((file) => readDescriptionFile(file, settings.environment));
  // A description that cannot be read is reported by its own check.
  const agents = reading && (await Promise.all(reading).catch(() => null));
  try {
    if (agents) refuseClashes(agents, repo);
    return [];
  } catch (error) {
    return failuresOf('settings', error, 'Correct it, and run this again.');
  }
}

/** One agent after another, since they share mirrors. A finding that is not true of all of them names its description. */
async function checkTeam(core: CoreServices, { repo, agent: files }: DoctorOptions): Promise<Finding[]> {
  const reports: Finding[][] = [];
  for (const agent of files ?? [undefined]) reports.push(await checkAll(core, { repo, agent }));
  const isCommon = (finding: Finding): boolean =>
    reports.every((report) => report.some((other) => isDeepStrictEqual(other, finding)));
  return reports.flatMap((report, at) =>
    report.flatMap((finding) => {
      if (isCommon(finding)) return at === 0 ? finding : [];
      const file = files?.[at] ?? '';
      return finding.message.includes(file)
        ? finding
        : { ...finding, message: `${file}: ${finding.message}` };
    }),
  );
}

async function checkAll(core: CoreServices, choice: ProfileChoice): Promise<Finding[]> {
  const { settings } = core;
  const [host, controlPlane] = await Promise.all([checkHost(core), checkControlPlane(core)]);
  const { profile, findings } = await checkProfile(settings, choice, controlPlane.agent);
  const rights = controlPlane.permissions ? permissionFindings(controlPlane.permissions, profile) : [];
  const [connection = [], ...state] = controlPlane.findings;
  const first = [...host, connection, ...rights, ...state, ...findings].flat();
  if (!profile) return first;
  first.push(...(await checkTestServices(settings, profile)));

  const shared = profileImports(core, profile);
  // The other checks write in the pool, and would only repeat a failure of the host in other words.
  if (host.some(({ status }) => status === 'failure')) return first;
  const sandbox = await checkSandbox(settings, shared);
  const rest = await Promise.all([
    // No agent can be started without the sandbox that the settings require.
    sandbox.status === 'failure' ? [] : checkAgents(shared),
    checkRepositories(shared, profile, settings),
  ]);
  return [...first, sandbox, ...rest.flat(), ...checkPublishHook(settings)];
}

function rowsOf({ status, check, message, fix }: Finding): string[][] {
  return [[MARKS[status], check, message], ...(fix ? [['', '', `Fix: ${fix}`]] : [])];
}

function verdict(failures: number): string {
  if (failures === 0) return 'The runner can work.';
  return `${plural(failures, 'thing')} to mend. Then run this again, since one failure can hide another.`;
}
