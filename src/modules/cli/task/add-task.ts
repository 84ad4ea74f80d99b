import { SettingsError } from '../../errors/errors.js';
import { isRefName } from '../../config/pool-rules.js';
import { readTextFile } from '../../config/text-file.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { REPOSITORY_FIELD } from '../../protocol/routing.js';
import type { Priority, Task, CreateTaskBody } from '../../protocol/tasks.js';
import { builtInOnly } from '../built-in-only.js';
import type { BudgetFlag } from '../commands/flags.js';
import type { Operator } from '../commands/with-client.js';
import { print, printJson } from '../output.js';
import { importIssue } from './forge-standing.js';
import { budgetFields } from './budget.js';
import { defaultAgent, routingFields, type RoutingFlags } from './routing.js';
import { startTime } from './start-time.js';

export interface DescriptionOptions {
  readonly description?: string;
  readonly descriptionFile?: string;
}

export interface AddOptions extends DescriptionOptions, RoutingFlags {
  readonly id?: string;
  readonly issue?: string;
  readonly base?: string;
  readonly agent?: string | false;
  readonly type: string;
  readonly priority?: Priority;
  readonly field?: readonly string[];
  readonly budget?: BudgetFlag;
  readonly after?: readonly string[];
  readonly startAt?: string;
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
  const startDate = options.startAt === undefined ? undefined : await startTime(options.startAt);
  const task = await create(client, options, {
    ...(await taskBody(client, title ?? '', options)),
    startDate,
  });
  if (options.json) printJson(task);
  else print(task.publicId);
}

/** What the options say of any task, a schedule's too. */
export async function taskBody(
  client: ControlPlaneClient,
  title: string,
  options: AddOptions,
): Promise<CreateTaskBody> {
  const customFields = {
    ...fieldsOf(options),
    ...routingFields(options),
    ...(await budgetFields(client, options.budget)),
  };
  const description = await readDescription(options);
  const [agent, { principal }] = await Promise.all([
    options.agent ?? (options.issue ? undefined : defaultAgent(client, customFields[REPOSITORY_FIELD])),
    client.identity.context(),
  ]);
  return {
    title,
    description,
    customFields,
    typeKey: options.type,
    priority: options.priority,
    workspaceId: options.workspace,
    assigneeId: agent ? `agent:${agent}` : undefined,
    // The owner is the reviewer.
    ownerId: principal.kind === 'human' ? principal.id : undefined,
  };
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

export function fieldsOf({ field = [], base }: Pick<AddOptions, 'field' | 'base'>): Record<string, string> {
  if (base !== undefined && !isRefName(base)) throw new SettingsError('--base must be the name of a branch.');
  const pairs = field.map((pair) => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined || value === undefined) throw new SettingsError('--field takes name=value.');
    return [name, value] as const;
  });
  return { ...Object.fromEntries(pairs), ...(base && { baseBranch: base }) };
}

function create(
  client: ControlPlaneClient,
  { id: publicId, issue, after }: AddOptions,
  body: CreateTaskBody,
): Promise<Task> {
  if (issue !== undefined) return importIssue(client, { ...body, publicId, issue, after });
  if (publicId === undefined && !after) return client.tasks.create(body);
  return client
    .ext<Task>('POST', '/tasks', { ...body, publicId, after })
    .catch(builtInOnly(client, after ? '--after' : '--id'));
}
