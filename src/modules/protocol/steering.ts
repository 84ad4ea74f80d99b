/** What people say to a run, and how its runner tells them that the agent has it. The wire protocol carries it all. */
import type { ControlMessage } from './control-messages.js';
import type { Checkpoint } from './runs.js';
import type { Comment } from './tasks.js';

/** The kind of checkpoint whose `data.ids` are the comments and control messages that the agent has been given. */
export const DELIVERED = 'runner.delivered';

/** The type of artifact by which a person asks that the task's branch be handed in with no agent turn. */
export const SUBMISSION = 'submission';

export interface Delivery {
  /** Of a comment or a control message. */
  id: string;
  runId: string;
  at: string;
}

/** The first delivery of each message. `checkpoints` come oldest first. */
export function deliveriesIn(checkpoints: readonly Checkpoint[]): Map<string, Delivery> {
  const deliveries = new Map<string, Delivery>();
  for (const { kind, data, runId, createdAt: at } of checkpoints) {
    for (const id of kind === DELIVERED && Array.isArray(data.ids) ? (data.ids as unknown[]) : []) {
      if (typeof id === 'string' && !deliveries.has(id)) deliveries.set(id, { id, runId, at });
    }
  }
  return deliveries;
}

/** A runner that has a person's key writes under that name too, but its comments name its run. */
export function isForAgent(
  { author, authorPrincipalId, runId }: Comment,
  run: { id: string; principalId: string },
): boolean {
  return author.kind === 'human' && !(runId === run.id && authorPrincipalId === run.principalId);
}

export function isDirective({ operation, directive }: ControlMessage): boolean {
  return ['steer', 'queue', 'redirect'].includes(operation) && Boolean(directive?.trim());
}
