import { setTimeout as sleep } from 'node:timers/promises';
import { SettingsError } from '../../errors/errors.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { Delivery } from '../../protocol/steering.js';
import { stateOf } from '../../protocol/task-state.js';
import type { Comment } from '../../protocol/tasks.js';
import type { Operator } from '../commands/with-client.js';
import { note, print, printJson } from '../output.js';
import { describeDelivery, readDeliveries } from './deliveries.js';

interface CommentOptions {
  readonly comment: string;
  readonly wait?: boolean;
  readonly json?: boolean;
}

/** Long enough for an agent that takes input to finish a short step. */
const GLANCE_MS = 3000;
const POLL_MS = 300;

export async function commentOnTask(
  { client }: Operator,
  reference: string,
  { comment: body, wait = false, json }: CommentOptions,
): Promise<void> {
  if (!body.trim()) throw new SettingsError('--comment is empty. Say what the agent should know.');
  const comment = await client.tasks.remark(reference, body);
  const isHeard = comment.author.kind === 'human';
  if (!isHeard)
    note("This key is not a person's, so the comment steers no run. It is in the prompt of the next one.");
  const { delivery, line } = await follow(client, comment, wait && isHeard);
  if (json) printJson({ ...comment, delivery });
  else print(line);
  if (wait && !delivery) process.exitCode = 1;
}

async function follow(
  client: ControlPlaneClient,
  comment: Comment,
  wait: boolean,
): Promise<{ delivery: Delivery | null; line: string }> {
  for (const until = Date.now() + GLANCE_MS; ; await sleep(POLL_MS)) {
    // The task is read first: once it is at rest, the runs read after it are complete.
    const task = await client.tasks.get(comment.taskId);
    const { items: runs } = await client.runs.list({ taskId: task.id, limit: 20 });
    const [delivery] = await readDeliveries(client, runs, [comment]);
    const state = stateOf(task);
    const mayCome = wait
      ? state === 'running' || state === 'queued'
      : state === 'running' && Date.now() < until;
    if (delivery || !mayCome) {
      const line = `The comment is on ${task.publicId}, and ${describeDelivery(delivery, task, runs)}.`;
      return { delivery: delivery ?? null, line };
    }
  }
}
