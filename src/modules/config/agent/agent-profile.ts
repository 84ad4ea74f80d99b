import { type Data, type FieldProblem, sentences } from '../../validation/problems.js';
import { SettingsError } from '../../errors/errors.js';
import type { Profile, SkillsConfig } from '../profile.js';
import type { Settings } from '../settings.js';
import { defaultProtocols } from '../skill-rules.js';
import { poolFromWorkingCopy } from './agent-pool.js';
import { checkRevision, descriptionWarnings } from './check-description.js';
import { type Executor, Skills } from './description.js';
import { RepositoryCatalog } from './working-copy.js';

/** The part of the answer of `GET /agents/me` that a profile is made from. */
export interface AgentIdentity {
  readonly key: string;
  readonly workspaceId: string | null;
  readonly revision: { readonly id: string; readonly revision: number; readonly spec: Data };
}

/** The profile of an agent's current revision. It replaces the variables even where it is silent. */
export function profileFromAgent(
  { key, workspaceId, revision }: AgentIdentity,
  settings: Settings,
  warn?: (message: string) => void,
): Profile {
  const refusal = (...problems: FieldProblem[]): SettingsError =>
    new SettingsError(
      ...sentences(problems).map((line) => `Agent ${key}, revision ${revision.revision}: ${line}`),
    );
  const { spec, problems } = checkRevision(revision.spec);
  if (problems.length > 0) throw refusal(...problems);
  const { work, executor, workingCopy, placement } = spec;
  if (!executor) throw refusal({ path: 'spec.executor', message: 'is required to run the agent' });
  if (work.workspace && !workspaceId) {
    throw refusal({
      path: 'spec.work.workspace',
      message: 'names a workspace that the Control Plane does not know',
    });
  }
  for (const warning of descriptionWarnings(spec)) warn?.(warning);
  return {
    agent: { key, revisionId: revision.id },
    work: {
      onlyAssigned: work.onlyAssigned || workingCopy instanceof RepositoryCatalog,
      workspaceId,
      projectId: work.project ?? null,
      includeSubprojects: work.includeSubprojects,
      taskTypes: work.taskTypes,
    },
    executor: { kind: executor.kind, params: executor.params, instructions: executor.instructions || null },
    pool: workingCopy ? poolFromWorkingCopy(workingCopy, settings) : null,
    skills: {
      ...skillsConfig(spec.skills ?? new Skills(), executor),
      secrets: placement === 'none' ? undefined : placement.secrets,
    },
    checks: workingCopy?.checks ?? false,
    drainSeconds: placement === 'none' ? null : placement.drainSeconds,
  };
}

function skillsConfig(skills: Skills, { kind, params }: Executor): SkillsConfig {
  const { protocols, local, httpOrigins, mcpOrigins, audiences, concurrency } = skills;
  const env = (kind === 'skills' ? params.env : undefined) as SkillsConfig['env'] | undefined;
  return {
    protocols: protocols ?? defaultProtocols(local),
    local,
    httpOrigins,
    mcpOrigins,
    audiences,
    concurrency,
    env: env ?? {},
  };
}
