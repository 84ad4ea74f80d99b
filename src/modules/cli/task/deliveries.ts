import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { Checkpoint, Run } from '../../protocol/runs.js';
import { deliveriesIn, type Delivery } from '../../protocol/steering.js';
import { stateOf, type TaskState } from '../../protocol/task-state.js';
import type { Comment, Task } from '../../protocol/tasks.js';

const WHEN_READ: Record<TaskState, string> = {
  queued: 'the agent gets it when it starts',
  running: 'the agent gets it at its next step, or in one more turn before it hands in',
  review: 'the work is handed in, so the agent gets it only if the work is rejected',
  verifying: 'the work is approved, so the agent gets it only if the task comes back',
  blocked: 'the agent gets it when the task is retried',
  cancelled: 'the agent gets it only if the task is retried',
  done: 'the task is done, so no agent will get it',
};

/** The checkpoints of the runs that had not ended by `since`, oldest first. `runs` come newest first. */
async function checkpointsSince(
  client: ControlPlaneClient,
  runs: readonly Run[],
  since: string,
): Promise<Checkpoint[]> {
  const later = runs.filter(({ finishedAt }) => !finishedAt || Date.parse(finishedAt) >= Date.parse(since));
  const pages = await Promise.all(later.toReversed().map(({ id }) => client.runs.checkpoints(id)));
  return pages.flatMap(({ items }) => items);
}

/** Those of people's comments that have reached the agent. */
export async function readDeliveries(
  client: ControlPlaneClient,
  runs: readonly Run[],
  comments: readonly Comment[],
): Promise<Delivery[]> {
  const first = comments.find(({ author }) => author.kind === 'human');
  const deliveries = deliveriesIn(first ? await checkpointsSince(client, runs, first.createdAt) : []);
  return comments.flatMap(({ id }) => deliveries.get(id) ?? []);
}

export function describeDelivery(delivery: Delivery | undefined, task: Task, runs: readonly Run[]): string {
  const run = delivery && runs.find(({ id }) => id === delivery.runId);
  return run
    ? `delivered to the agent in attempt ${run.attempt}`
    : `not delivered yet: ${WHEN_READ[stateOf(task)]}`;
}

/** Says nothing where a runner that reports no deliveries may have read the comment, or where the task is over. */
export function commentHeading(
  { id, author, createdAt }: Comment,
  { task, runs, deliveries }: { task: Task; runs: readonly Run[]; deliveries: readonly Delivery[] },
): string {
  const delivery = deliveries.find((each) => each.id === id);
  const mayBeRead = runs.some(
    ({ status, startedAt }) => status === 'succeeded' && Date.parse(startedAt) > Date.parse(createdAt),
  );
  const isKnown = delivery ?? (author.kind === 'human' && !mayBeRead && stateOf(task) !== 'done');
  return `Comment by ${author.displayName}${isKnown ? ` (${describeDelivery(delivery, task, runs)})` : ''}`;
}
