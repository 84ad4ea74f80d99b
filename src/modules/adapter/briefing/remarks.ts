// What is said about a task, as comments or as control messages to its runs.
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { CallOptions } from '../../control-plane/http/api-caller.js';
import { collect } from '../../control-plane/paging.js';
import type { ControlMessage } from '../../protocol/control-messages.js';
import type { Run } from '../../protocol/runs.js';
import { isDirective } from '../../protocol/steering.js';
import type { Comment } from '../../protocol/tasks.js';

export type Remark = Pick<Comment, 'id' | 'author' | 'body' | 'runId' | 'createdAt' | 'updatedAt'>;

const PAGE = 200;
/** Starting and ending a run make two versions, and each control message makes one more. */
const VERSIONS_WITHOUT_MESSAGES = 2;

const AIMS: Partial<Record<ControlMessage['operation'], string>> = {
  steer: 'A correction',
  queue: 'A further request, for when the current work is done',
  redirect: 'A new direction, in place of the earlier one',
};

export function readComments(
  client: ControlPlaneClient,
  taskId: string,
  options: CallOptions,
): Promise<Comment[]> {
  return collect((cursor) => client.tasks.comments(taskId, { cursor, limit: PAGE }, options));
}

export function readControlMessages(
  client: ControlPlaneClient,
  runId: string,
  options: CallOptions,
): Promise<ControlMessage[]> {
  return collect((cursor) => client.controlMessages.list(runId, { cursor, limit: PAGE }, options));
}

/** Whoever may steer a run speaks with a person's weight. */
export function directivesIn(messages: readonly ControlMessage[]): Remark[] {
  return messages.filter(isDirective).map(({ id, operation, directive, acceptedAt }) => ({
    id,
    author: { kind: 'human', displayName: AIMS[operation] ?? operation },
    body: directive ?? '',
    runId: null,
    createdAt: acceptedAt,
    updatedAt: acceptedAt,
  }));
}

/** A directive outlives its run, which may have ended before the agent had it. `earlier` come newest first. */
export async function earlierDirectives(
  client: ControlPlaneClient,
  earlier: readonly Run[],
  options: CallOptions,
): Promise<Remark[]> {
  const steered = earlier.filter(({ version }, place) => place === 0 || version > VERSIONS_WITHOUT_MESSAGES);
  const messages = await Promise.all(steered.map(({ id }) => readControlMessages(client, id, options)));
  return directivesIn(messages.flat().filter(({ status }) => status !== 'rejected'));
}

export function oldestFirst(remarks: readonly Remark[]): Remark[] {
  return remarks.toSorted((one, other) => Date.parse(one.createdAt) - Date.parse(other.createdAt));
}
