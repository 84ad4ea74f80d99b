import { DECLARATIONS } from './declarations.js';
import { sentences } from '../validation/problems.js';
import { poolFromVariables } from './env-pool.js';
import { SettingsError } from '../errors/errors.js';
import type { Profile, SkillsConfig } from './profile.js';
import type { Settings } from './settings.js';
import { defaultProtocols, originProblems, skillEnvProblems } from './skill-rules.js';

export interface ProfileOptions {
  /** `--repo`: URLs or paths. They replace the repository of the variables. */
  readonly forge?: string | readonly string[];
  /** The adapter to use when the variable is unset. */
  readonly adapter?: string;
  /** Whether checks run when the variable is unset. */
  readonly checks?: boolean;
}

/** The profile of a runner that has no Agent description. All problems are reported together. */
export function profileFromSettings(
  settings: Settings,
  { forge = [], adapter, checks = false }: ProfileOptions = {},
): Profile {
  const variables = settings.profile;
  const problems: string[] = [];
  const profile: Profile = {
    agent: null,
    work: {
      onlyAssigned: variables.onlyAssigned,
      workspaceId: variables.workspace,
      projectId: variables.project,
      includeSubprojects: variables.subprojects,
      taskTypes: [],
    },
    executor: { kind: variables.adapter ?? adapter ?? '', params: null, instructions: null },
    pool: poolFromVariables(settings, [forge].flat(), problems),
    skills: skillsFromVariables(settings, problems),
    checks: variables.checks ?? checks,
    drainSeconds: variables.drainSeconds,
  };
  if (problems.length > 0) throw new SettingsError(...problems);
  return profile;
}

function skillsFromVariables({ profile: variables }: Settings, problems: string[]): SkillsConfig {
  const { skillHttpOrigins, skillMcpOrigins, skillEnv } = DECLARATIONS.profile;
  problems.push(
    ...sentences([
      ...originProblems(skillHttpOrigins.variable, variables.skillHttpOrigins),
      ...originProblems(skillMcpOrigins.variable, variables.skillMcpOrigins),
      ...skillEnvProblems(skillEnv.variable, variables.skillEnv),
    ]),
  );
  return {
    protocols: variables.skillProtocols ?? defaultProtocols(variables.skillLocal),
    local: variables.skillLocal,
    httpOrigins: variables.skillHttpOrigins,
    mcpOrigins: variables.skillMcpOrigins,
    audiences: variables.skillAudiences,
    concurrency: variables.skillConcurrency,
    env: variables.skillEnv as Readonly<Record<string, string>>,
  };
}
