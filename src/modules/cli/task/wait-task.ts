import { setTimeout as sleep } from 'node:timers/promises';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ControlPlaneError } from '../../control-plane/errors.js';
import { stateOf, type TaskState } from '../../protocol/task-state.js';
import type { Task } from '../../protocol/tasks.js';
import type { Operator } from '../commands/with-client.js';
import { note, print, printJson } from '../output.js';
import { readStanding } from './task-standing.js';

interface WaitOptions {
  readonly done?: boolean;
  readonly timeout?: number;
  readonly json?: boolean;
}

const POLL_MS = 500;
/** Long enough for a server's restart. */
const OUTAGE_MS = 300_000;
/** As `timeout(1)` has it. */
const TIMED_OUT = 124;
const EXIT_STATUS: Partial<Record<TaskState, number>> = { done: 0, review: 0, blocked: 1, cancelled: 1 };

/** Undefined while there is reason to wait on. */
async function exitStatusOf(
  client: ControlPlaneClient,
  task: Task,
  { done }: WaitOptions,
): Promise<number | undefined> {
  const state = stateOf(task);
  if (state !== 'queued') return state === 'review' && done ? undefined : EXIT_STATUS[state];
  const wait = (await readStanding(client, task))?.wait;
  if (wait?.code !== 'predecessor_cancelled') return undefined;
  note(wait.message);
  return 1;
}

export async function waitForTask(
  { client }: Operator,
  reference: string,
  options: WaitOptions,
): Promise<void> {
  const deadline = Date.now() + (options.timeout ?? Infinity) * 1000;
  let task = await client.tasks.get(reference);
  let status: number | undefined;
  for (let answeredAt = Date.now(); ; await sleep(POLL_MS)) {
    try {
      task = await client.tasks.get(task.id);
      status = await exitStatusOf(client, task, options);
      answeredAt = Date.now();
    } catch (error) {
      if (!(error instanceof ControlPlaneError && error.transient) || Date.now() - answeredAt > OUTAGE_MS)
        throw error;
    }
    if (status !== undefined || Date.now() >= deadline) break;
  }
  if (options.json) printJson(task);
  else print(stateOf(task));
  process.exitCode = status ?? TIMED_OUT;
}
