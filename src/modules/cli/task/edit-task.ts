import { CodedError, hasCode, SettingsError } from '../../errors/errors.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ifNotFound } from '../../control-plane/errors.js';
import { path } from '../../control-plane/http/encoding.js';
import { changedFields, type TaskEditBody } from '../../protocol/hands-on.js';
import { stateOf, type TaskState } from '../../protocol/task-state.js';
import type { Priority, Task } from '../../protocol/tasks.js';
import { needsBuiltInServer } from '../built-in-only.js';
import type { Operator } from '../commands/with-client.js';
import { print, printJson } from '../output.js';
import { type DescriptionOptions, fieldsOf, readDescription } from './add-task.js';
import { routingFields, type RoutingFlags } from './routing.js';
import { startTime } from './start-time.js';
import { readStanding } from './task-standing.js';

interface EditOptions extends DescriptionOptions, RoutingFlags {
  readonly field?: readonly string[];
  readonly base?: string;
  readonly title?: string;
  readonly priority?: Priority;
  readonly agent?: string | false;
  readonly unset?: readonly string[];
  readonly after?: string[] | false;
  readonly startAt?: string;
  readonly json?: boolean;
}

const AFTER_NEW_TEXT: Partial<Record<TaskState, string>> = {
  running: ' The agent gets the new text as it does a comment.',
  review: ' Its work is handed in, so reject it to have the agent follow the new text.',
  blocked: ' Retry it to have the agent go on.',
};

const changesOrder = ({ after, startDate }: TaskEditBody): boolean => Boolean(after ?? startDate);

export async function editTask({ client }: Operator, reference: string, options: EditOptions): Promise<void> {
  const { title, priority, agent, after, startAt, unset = [] } = options;
  const fields = {
    ...Object.fromEntries(unset.map((name) => [name, null])),
    ...fieldsOf(options),
    ...routingFields(options),
  };
  const edit: TaskEditBody = {
    title,
    description: await readDescription(options),
    priority,
    assigneeId: agent === undefined ? undefined : agent === false ? null : `agent:${agent}`,
    fields: Object.keys(fields).length > 0 ? fields : undefined,
    after: after === false ? [] : after,
    startDate: startAt === undefined ? undefined : await startTime(startAt),
  };
  if (Object.values(edit).every((value) => value === undefined))
    throw new SettingsError('Say what to change. "cpa task edit --help" lists the options.');

  const task = await client.tasks.get(reference);
  const edited =
    (await client.ext<Task>('POST', path`/tasks/${task.id}:edit`, edit).catch(ifNotFound)) ??
    (await editByProtocol(client, task, edit));
  if (options.json) return printJson(edited);
  const hasNewText = edited.title !== task.title || edited.description !== task.description;
  print(`${task.publicId} is edited.${(hasNewText && AFTER_NEW_TEXT[stateOf(edited)]) || ''}`);
  const wait = changesOrder(edit) ? (await readStanding(client, edited))?.wait : null;
  if (wait) print(wait.message);
}

function editByProtocol(
  client: ControlPlaneClient,
  task: Task,
  { fields, ...changes }: TaskEditBody,
): Promise<Task> {
  if (changesOrder(changes)) needsBuiltInServer(client, 'Changing what a task waits for');
  const customFields = fields && changedFields(task.customFields, fields);
  return client.tasks.update(task.id, task.version, { ...changes, customFields }).catch((error: unknown) => {
    if (!hasCode(error, 'task_claimed')) throw error;
    throw new CodedError(
      'task_claimed',
      `${task.publicId} is being worked on, and this server lets only its runner change it. "cpa task comment" reaches the agent.`,
    );
  });
}
