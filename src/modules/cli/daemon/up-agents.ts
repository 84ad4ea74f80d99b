import type { DescriptionFile } from '../../config/agent/description-file.js';
import { poolFromVariables } from '../../config/env-pool.js';
import type { PoolConfig, RepositoryConfig } from '../../config/profile.js';
import type { Settings } from '../../config/settings.js';
import { SettingsError } from '../../errors/errors.js';
import type { BuiltInServer } from '../../host/built-in-server.js';
import { withMergeSkill } from '../../host/profiles.js';
import type { AgentSpec } from '../../host/supervisor.js';
import { note } from '../output.js';
import { localProfile } from './profiles.js';

/** What `cpa up` runs. */
export interface Team {
  readonly repositories: readonly RepositoryConfig[];
  /** Gives each agent its key on the built-in server. */
  enrol(server: BuiltInServer): Promise<AgentSpec[]>;
}

/** One runner with no description, for all of `--repo`. */
export async function plainRunner(settings: Settings, forges: readonly string[]): Promise<Team> {
  const profile = withMergeSkill(await localProfile(settings, forges));
  return {
    repositories: profile.pool?.repositories ?? [],
    enrol: async (server) => [{ client: server.client(await server.access.keyFor('runner')), profile }],
  };
}

/** A runner for each description. Those that have no `workingCopy` get the repositories of `--repo`. */
export async function describedAgents(
  settings: Settings,
  files: readonly string[],
  forges: readonly string[],
): Promise<Team> {
  const [{ readDescriptionFile }, { poolFromWorkingCopy }] = await Promise.all([
    import('../../config/agent/description-file.js'),
    import('../../config/agent/agent-pool.js'),
  ]);
  const agents: DescriptionFile[] = [];
  for (const file of files) {
    const read = await readDescriptionFile(file, settings.environment);
    read.warnings.forEach((warning) => note(warning));
    agents.push(withMergePermission(read, forges.length > 0));
  }
  refuseClashes(agents, forges);
  const copies = agents.flatMap(({ description }) => description.spec.workingCopy ?? []);
  const defaultPool = forges.length > 0 ? poolOf(settings, forges) : null;
  const all = [defaultPool, ...copies.map((copy) => poolFromWorkingCopy(copy, settings))]
    .flatMap((pool) => pool?.repositories ?? [])
    .map((repository) => [JSON.stringify([repository.key, repository.source]), repository] as const);
  return {
    repositories: [...new Map(all).values()],
    async enrol(server) {
      const operator = server.client(await server.access.keyFor('operator'));
      const specs: AgentSpec[] = [];
      for (const { document } of agents) {
        await operator.ext('POST', '/agents:apply', document);
        const client = server.client(await server.access.keyForAgent(document.key));
        specs.push({ name: document.key, client, defaultPool });
      }
      return specs;
    },
  };
}

/** What is wrong with the descriptions together, though each is sound. */
export function refuseClashes(agents: readonly DescriptionFile[], forges: readonly string[]): void {
  const twice = agents.map(({ document }) => document.key).find((key, at, keys) => keys.indexOf(key) < at);
  if (twice) throw new SettingsError(`The agent ${twice} is given twice. Give each one once.`);
  if (forges.length > 0 && agents.every(({ description }) => description.spec.workingCopy))
    throw new SettingsError('--repo is for agents that have no workingCopy, and each of these has one.');
}

function poolOf(settings: Settings, forges: readonly string[]): PoolConfig | null {
  const problems: string[] = [];
  const pool = poolFromVariables(settings, forges, problems);
  if (problems.length > 0) throw new SettingsError(...problems);
  return pool;
}

/** Nothing else in this process could merge approved work, which would then wait for ever. */
function withMergePermission(read: DescriptionFile, hasDefaultPool: boolean): DescriptionFile {
  const { workingCopy, identity } = read.description.spec;
  if (!(workingCopy || hasDefaultPool) || identity.permissions.includes('skills.execute')) return read;
  note(
    'The agent gets the permission skills.execute, to merge approved work. Add it to the description too.',
  );
  const { spec } = read.document;
  const permissions = [...identity.permissions, 'skills.execute'];
  const widened = { ...spec, identity: { ...(spec.identity as object), permissions } };
  return { ...read, document: { ...read.document, spec: widened } };
}
