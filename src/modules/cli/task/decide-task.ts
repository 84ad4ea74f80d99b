import { CodedError, SettingsError } from '../../errors/errors.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ifNotFound } from '../../control-plane/errors.js';
import { path } from '../../control-plane/http/encoding.js';
import { MODEL_FIELD, type RetryBody } from '../../protocol/routing.js';
import type { Task } from '../../protocol/tasks.js';
import type { BudgetFlag } from '../commands/flags.js';
import type { Operator } from '../commands/with-client.js';
import { note, print, printJson } from '../output.js';
import { stateOf } from '../../protocol/task-state.js';
import { setBudget } from './budget.js';
import { rerouteByProtocol, type RoutingFlags } from './routing.js';
import { checksStatus } from './run-facts.js';
import { cancelByProtocol, retryByProtocol } from './status-changes.js';

interface Decision {
  readonly comment?: string;
  readonly json?: boolean;
}

export async function approveTask(
  { client }: Operator,
  reference: string,
  { comment, json }: Decision,
): Promise<void> {
  const task = await client.tasks.get(reference);
  const [pending, checks] = await Promise.all([pendingApproval(client, task), checksStatus(client, task.id)]);
  const approval = await client.approvals.approve(pending, { comment });
  if (checks === 'failed') note('This work was handed in with failing checks.');
  if (checks === 'not_run') note("The repository's checks were not run on this work.");
  const isDone = stateOf(await client.tasks.get(task.id)) === 'done';
  report(
    json,
    approval,
    isDone
      ? `${task.publicId} is approved, and done.`
      : `${task.publicId} is approved. "cpa task logs -f ${task.publicId}" waits for the merge.`,
  );
}

export async function rejectTask(
  { client }: Operator,
  reference: string,
  { comment, json }: Decision,
): Promise<void> {
  if (!comment?.trim()) throw new SettingsError('--comment is empty. Tell the agent what to change.');
  const task = await client.tasks.get(reference);
  const approval = await client.approvals.reject(await pendingApproval(client, task), { comment });
  const blocked = stateOf(await client.tasks.get(task.id)) === 'blocked';
  const sequel = blocked
    ? `It has failed too often in a row and is blocked: "cpa task retry ${task.publicId}" lets the agent go on.`
    : `"cpa task logs -f ${task.publicId}" follows the next attempt.`;
  report(json, approval, `${task.publicId} is rejected. ${sequel}`);
}

export async function cancelTask(
  { client }: Operator,
  reference: string,
  { comment, json }: Decision,
): Promise<void> {
  const task = await client.tasks.get(reference);
  const cancelled =
    (await builtIn(client, task, 'cancel', { comment })) ?? (await cancelByProtocol(client, task, comment));
  report(json, cancelled, `${task.publicId} is cancelled.`);
}

export async function retryTask(
  { client }: Operator,
  reference: string,
  {
    comment,
    budget,
    json,
    agent,
    repo,
    model,
  }: Decision & RoutingFlags & { readonly budget?: BudgetFlag; readonly agent?: string },
): Promise<void> {
  const found = await client.tasks.get(reference);
  const task = budget ? await setBudget(client, found, budget) : found;
  const retried =
    (await builtIn(client, task, 'retry', { comment, agent, repository: repo, model })) ??
    (await retryByProtocol(client, await rerouteByProtocol(client, task, { agent, repo, model }), comment));
  if (task.customFields[MODEL_FIELD] && !retried.customFields[MODEL_FIELD])
    note(`${agent} uses its own model. --model chooses another.`);
  report(json, retried, `${task.publicId} is ${stateOf(retried)}.`);
}

/** Null from a server that lacks the call: the task itself is known to exist. */
function builtIn(
  client: ControlPlaneClient,
  task: Task,
  verb: string,
  body: RetryBody,
): Promise<Task | null> {
  return client.ext<Task>('POST', path`/tasks/${task.id}:${verb}`, body).catch(ifNotFound);
}

async function pendingApproval(client: ControlPlaneClient, task: Task): Promise<string> {
  const { items } = await client.approvals.list({ taskId: task.id, status: 'pending' });
  const [only, another] = items;
  if (!only)
    throw new CodedError(
      'no_review',
      `${task.publicId} is not waiting for a review: it is ${stateOf(task)}.`,
    );
  if (!another) return only.id;
  const [verification] = (await client.tasks.verifications(task.id, { limit: 1 })).items;
  const review = items.find(({ id }) => id === verification?.approvalId);
  if (review) return review.id;
  throw new CodedError(
    'several_approvals',
    `${task.publicId} has ${items.length} open approvals, and none is its review.`,
  );
}

function report(json: boolean | undefined, data: object, line: string): void {
  if (json) printJson(data);
  else print(line);
}
