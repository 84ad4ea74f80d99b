import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ifNotFound } from '../../control-plane/errors.js';
import { SettingsError } from '../../errors/errors.js';
import { type Assignees, MODEL_FIELD, REPOSITORY_FIELD, type Routing } from '../../protocol/routing.js';
import type { Task } from '../../protocol/tasks.js';
import { allAgents } from '../agent/manage-agents.js';
import { oneLine } from '../progress.js';
import { asText } from './run-facts.js';

const COLUMN_WIDTH = 50;

export interface RoutingFlags {
  readonly repo?: string;
  readonly model?: string;
}

export function routingFields({ repo, model }: RoutingFlags): Record<string, string> {
  return {
    ...(repo !== undefined && { [REPOSITORY_FIELD]: repo }),
    ...(model !== undefined && { [MODEL_FIELD]: model }),
  };
}

/** The agent of a task that names none: the only one that has its repository. */
export async function defaultAgent(
  client: ControlPlaneClient,
  repository: unknown,
): Promise<string | undefined> {
  const query = { repository: asText(repository) || undefined };
  const answer = await client.ext<Assignees>('GET', '/assignees', undefined, { query }).catch(ifNotFound);
  const keys = answer?.agents ?? [];
  if (keys.length <= 1) return keys[0];
  throw new SettingsError(`Choose an agent with --agent (${keys.join(', ')}), or none with --no-agent.`);
}

/** What the built-in server's retry does with these flags, as an edit of the wire protocol. */
export async function rerouteByProtocol(
  client: ControlPlaneClient,
  task: Task,
  { agent, ...flags }: RoutingFlags & { readonly agent?: string },
): Promise<Task> {
  if (!agent && !flags.repo && !flags.model) return task;
  const customFields = {
    ...task.customFields,
    ...(agent && { [MODEL_FIELD]: undefined }),
    ...routingFields(flags),
  };
  return client.tasks.update(task.id, task.version, { customFields, assigneeId: agent && `agent:${agent}` });
}

/** Another server than the built-in one gives only what the task itself holds. */
export async function readRouting(client: ControlPlaneClient, task: Task): Promise<Routing> {
  const routing = await client.ext<Routing>('GET', `/tasks/${task.id}/routing`).catch(ifNotFound);
  return routing ?? { repository: repositoryOf(task) || null, agent: task.assigneeId };
}

function repositoryOf({ customFields }: Task): string {
  return asText(customFields[REPOSITORY_FIELD]);
}

export function isOf(task: Task, repository: string): boolean {
  return repositoryOf(task).toLowerCase() === repository.trim().toLowerCase();
}

/** The rows of `task show`. */
export function routingFacts({ customFields }: Task, { repository, agent }: Routing): string[][] {
  const base = asText(customFields.baseBranch);
  return [
    ['Repository', [repository, base && `from ${base}`].filter(Boolean).join(', ')],
    ['Agent', agent ?? ''],
    ['Model', asText(customFields[MODEL_FIELD])],
  ];
}

/** Adds the columns that any task has something for, before the last. The first row is the heading. */
export async function withRouting(
  client: ControlPlaneClient,
  tasks: readonly Task[],
  rows: string[][],
): Promise<string[][]> {
  // Taimen lets a person read tasks and not agents.
  const agents = tasks.some(({ assigneeId }) => assigneeId) ? await allAgents(client).catch(() => []) : [];
  const place = (task: Task): string =>
    [repositoryOf(task), asText(task.customFields.baseBranch)].join('@').replace(/@$/, '');
  const agent = ({ assigneeId }: Task): string =>
    agents.find(({ principalId }) => principalId === assigneeId)?.key ?? '';
  const columns = [
    ['REPOSITORY', ...tasks.map(place)],
    ['AGENT', ...tasks.map(agent)],
  ].filter((cells) => cells.slice(1).some(Boolean));
  return rows.map((row, at) =>
    row.toSpliced(-1, 0, ...columns.map((cells) => oneLine(cells[at] ?? '', COLUMN_WIDTH))),
  );
}

/** For `task list --agent`. */
export async function principalOf(client: ControlPlaneClient, key: string): Promise<string> {
  const agents = await allAgents(client);
  const principalId = agents.find((agent) => agent.key === key)?.principalId;
  if (!principalId) throw new SettingsError(`There is no agent ${key}. "cpa agent list" shows them.`);
  return principalId;
}
