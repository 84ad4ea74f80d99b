// Cancel and retry in the calls of the wire protocol, for a server that has no command for them.
import { setTimeout as sleep } from 'node:timers/promises';
import { CodedError, hasCode } from '../../errors/errors.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { Task, TransitionTarget } from '../../protocol/tasks.js';
import { note } from '../output.js';
import { stateOf } from '../../protocol/task-state.js';

/** A runner looks for a cancel request every 30 s at the least. */
const STOP_WAIT_MS = 60_000;
const POLL_MS = 250;

/** A task can be changed only while nobody holds it, and it is offered again as soon as its run ends. */
export async function cancelByProtocol(
  client: ControlPlaneClient,
  given: Task,
  comment?: string,
): Promise<Task> {
  for (const deadline = Date.now() + STOP_WAIT_MS; Date.now() < deadline; await sleep(POLL_MS)) {
    const task = await client.tasks.get(given.id);
    if (stateOf(task) === 'cancelled') return task;
    const status = await targetOf(
      client,
      task,
      'cancelled',
      (target) => target.systemStatusCategory === 'terminal_cancelled',
    );
    try {
      const cancelled = await client.tasks.update(task.id, task.version, { status });
      if (comment) await client.tasks.comment(task.id, { body: comment });
      return cancelled;
    } catch (error) {
      if (!hasCode(error, 'task_claimed', 'version_conflict')) throw error;
      await stopRun(client, task);
    }
  }
  throw new CodedError(
    'task_claimed',
    `${given.publicId} is still held by its runner, which was asked to stop. Try again.`,
  );
}

export async function retryByProtocol(
  client: ControlPlaneClient,
  task: Task,
  comment?: string,
): Promise<Task> {
  const state = stateOf(task);
  if (!['blocked', 'cancelled', 'queued'].includes(state)) {
    throw new CodedError('invalid_transition', `${task.publicId} cannot be retried: it is ${state}.`);
  }
  const { releaseStatus } = (await client.taskTypes.get(task.typeId)).lifecycleSchema;
  const status =
    state !== 'queued' &&
    (await targetOf(client, task, 'queued again', (target) => target.status === releaseStatus));
  // The comment goes first, so that the next run is sure to read it.
  if (comment) await client.tasks.comment(task.id, { body: comment });
  const current = await client.tasks.get(task.id);
  return status ? client.tasks.update(task.id, current.version, { status }) : current;
}

async function targetOf(
  client: ControlPlaneClient,
  task: Task,
  aim: string,
  fits: (target: TransitionTarget) => boolean,
): Promise<string> {
  const { targets } = await client.tasks.transitions(task.id);
  const target = targets.find((each) => each.route === 'update' && fits(each));
  if (target) return target.status;
  throw new CodedError(
    'invalid_transition',
    `The type of ${task.publicId} does not let it be ${aim} from ${task.status}.`,
  );
}

async function stopRun(client: ControlPlaneClient, task: Task): Promise<void> {
  const [run] = (await client.runs.list({ taskId: task.id, status: 'running', limit: 1 })).items;
  if (!run || run.cancelRequestedAt) return;
  note(`Waiting for the runner of ${task.publicId} to stop.`);
  await client.runs.requestCancel(run.id).catch((error: unknown) => {
    if (!hasCode(error, 'run_not_active')) throw error;
  });
}
