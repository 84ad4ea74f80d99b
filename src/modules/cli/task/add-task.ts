import { SettingsError } from '../../errors/errors.js';
import { isRefName } from '../../config/pool-rules.js';
import { readTextFile } from '../../config/text-file.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ControlPlaneError } from '../../control-plane/errors.js';
import { REPOSITORY_FIELD } from '../../protocol/routing.js';
import type { Priority, Task, CreateTaskBody } from '../../protocol/tasks.js';
import { allAgents, needsBuiltInServer } from '../agent/manage-agents.js';
import type { BudgetFlag } from '../commands/flags.js';
import type { Operator } from '../commands/with-client.js';
import { print, printJson } from '../output.js';
import { importIssue } from './forge-standing.js';
import { budgetFields } from './budget.js';
import { defaultAgent, routingFields, type RoutingFlags } from './routing.js';

export interface DescriptionOptions {
  readonly description?: string;
  readonly descriptionFile?: string;
}

interface AddOptions extends DescriptionOptions, RoutingFlags {
  readonly id?: string;
  readonly issue?: string;
  readonly base?: string;
  readonly agent?: string | false;
  readonly type: string;
  readonly priority?: Priority;
  readonly field?: readonly string[];
  readonly budget?: BudgetFlag;
  readonly workspace?: string;
  readonly json?: boolean;
}

export async function addTask(
  { client }: Operator,
  title: string | undefined,
  options: AddOptions,
): Promise<void> {
  if (title === undefined && options.issue === undefined)
    throw new SettingsError('Say in one line what to do, or name an issue with --issue.');
  const customFields = { ...fieldsOf(options), ...routingFields(options), ...budgetFields(options.budget) };
  const description = await readDescription(options);
  const [agent, { principal }] = await Promise.all([
    options.agent ?? (options.issue ? undefined : defaultAgent(client, customFields[REPOSITORY_FIELD])),
    client.identity.context(),
  ]);
  const task = await create(client, options, {
    title: title ?? '',
    description,
    customFields,
    typeKey: options.type,
    priority: options.priority,
    workspaceId: options.workspace,
    assigneeId: agent ? `agent:${agent}` : undefined,
    // The owner is the reviewer.
    ownerId: principal.kind === 'human' ? principal.id : undefined,
  });
  if (options.json) printJson(task);
  else print(task.publicId);
}

/** A task's description, from its flag or its file. */
export async function readDescription({
  description,
  descriptionFile,
}: DescriptionOptions): Promise<string | undefined> {
  return descriptionFile === undefined
    ? description
    : (await readTextFile(descriptionFile)).replaceAll('\r\n', '\n');
}

export function fieldsOf({ field = [], base }: Partial<Omit<AddOptions, 'agent'>>): Record<string, string> {
  if (base !== undefined && !isRefName(base)) throw new SettingsError('--base must be the name of a branch.');
  const pairs = field.map((pair) => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined || value === undefined) throw new SettingsError('--field takes name=value.');
    return [name, value] as const;
  });
  return { ...Object.fromEntries(pairs), ...(base && { baseBranch: base }) };
}

async function create(
  client: ControlPlaneClient,
  { id: publicId, issue }: AddOptions,
  body: CreateTaskBody,
): Promise<Task> {
  if (issue !== undefined) return importIssue(client, { ...body, publicId, issue });
  if (publicId === undefined) return client.tasks.create(body);
  return client.ext<Task>('POST', '/tasks', { ...body, publicId }).catch(async (error: unknown) => {
    const missing = error instanceof ControlPlaneError && error.status === 404;
    if (missing && !(await allAgents(client))) needsBuiltInServer(client, '--id');
    throw error;
  });
}
