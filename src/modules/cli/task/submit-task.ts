import { CodedError } from '../../errors/errors.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ifNotFound } from '../../control-plane/errors.js';
import { path } from '../../control-plane/http/encoding.js';
import { SUBMISSION } from '../../protocol/steering.js';
import { stateOf } from '../../protocol/task-state.js';
import type { Task } from '../../protocol/tasks.js';
import type { Operator } from '../commands/with-client.js';
import { print, printJson } from '../output.js';
import { retryByProtocol } from './status-changes.js';

export async function submitTask(
  { client }: Operator,
  reference: string,
  { comment, json }: { comment?: string; json?: boolean },
): Promise<void> {
  const task = await client.tasks.get(reference);
  const { id, publicId } = task;
  const submitted =
    (await client.ext<Task>('POST', path`/tasks/${id}:submit`, { comment }).catch(ifNotFound)) ??
    (await submitByProtocol(client, task, comment));
  if (json) printJson(submitted);
  else print(`${publicId} is submitted. "cpa task logs -f ${publicId}" follows its checks.`);
}

/** The protocol cannot withdraw a review, and a runner might take a queued task before it is marked. */
async function submitByProtocol(client: ControlPlaneClient, task: Task, comment?: string): Promise<Task> {
  const state = stateOf(task);
  if (state !== 'blocked' && state !== 'cancelled') {
    throw new CodedError(
      'invalid_transition',
      `On this server only a blocked or cancelled task can be submitted, and ${task.publicId} is ${state}.`,
    );
  }
  const { principal } = await client.identity.context();
  // A comment that came after the submission would be one for the agent.
  if (comment?.trim()) await client.tasks.remark(task.id, comment);
  await client.artifacts.create({
    task: task.id,
    type: SUBMISSION,
    name: `Submitted by ${principal.displayName}`,
  });
  return retryByProtocol(client, task);
}
