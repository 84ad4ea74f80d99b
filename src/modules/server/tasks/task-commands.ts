import { Injectable } from '@nestjs/common';
import { MODEL_FIELD, REPOSITORY_FIELD } from '../../protocol/routing.js';
import { demand } from '../access/permissions.js';
import { LOCAL_PRINCIPALS } from '../access/principals.js';
import { conflict } from '../http/api-error.js';
import { withoutUndefined } from '../http/json.js';
import { clearClaim, liveClaim } from '../leases/claims.js';
import { asksQuestion, withdrawVerification } from '../review/attempts.js';
import { Verifier } from '../review/verifier.js';
import { requestCancel } from '../runs/control-messages.js';
import { INTERNAL, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { losesModel } from './assignees.js';
import { addComment } from './comments.js';
import { inStatus, revise, taskKey } from './lifecycle.js';
import type { Reservation, Retry, TaskCommand } from './task-bodies.js';
import { TaskEditor } from './task-editor.js';
import { isUnderVerification } from './task-state.js';

const EXEC = LOCAL_PRINCIPALS.exec.id;

export function refuseIfDone(task: StoredTask): void {
  if (task.status === 'done') throw conflict('task_already_completed', `${task.publicId} is done already.`);
}

export function refuseIfReserved({ publicId, [INTERNAL]: { reservedFor } }: StoredTask): void {
  if (!reservedFor) return;
  throw conflict('task_reserved', `${publicId} belongs to "cpa exec". Run that again with --id ${publicId}.`);
}

/** A cancelled task stays with its runner until the run has saved its work. */
export async function refuseIfClaimed(uow: UnitOfWork, task: StoredTask): Promise<void> {
  if (!(await liveClaim(uow, task))) return;
  throw conflict(
    'task_claimed',
    task.status === 'cancelled'
      ? `${task.publicId} is cancelled, but its run is still saving its work. Try again in a moment.`
      : `${task.publicId} is being worked on. Wait for that run, or cancel it.`,
  );
}

export async function note(uow: UnitOfWork, task: StoredTask, { comment }: TaskCommand): Promise<void> {
  if (comment?.trim()) await addComment(uow, task, { body: comment });
}

/** A retry ends a wait in two cases: it answers an agent that changed nothing, or has new words while a merge waits. */
async function refuseUnlessNewTurn(
  uow: UnitOfWork,
  { publicId, verification }: StoredTask,
  { comment }: TaskCommand,
): Promise<void> {
  const attempt = await uow.verifications.get(verification?.id ?? '');
  const isInReview = attempt.status === 'waiting_human';
  if (isInReview ? asksQuestion(attempt) : comment?.trim()) return;
  throw conflict(
    'verification_pending',
    isInReview
      ? `${publicId} is waiting for its review. Reject it with your comment to have the agent go on.`
      : `${publicId} is waiting for its merge. Add a comment to have the agent go on instead.`,
  );
}

export function requeue(
  uow: UnitOfWork,
  task: StoredTask,
  reservedFor: string | null,
  changes: Partial<StoredTask> = {},
): Promise<StoredTask> {
  uow.emitFor(task, 'task.updated', task, { fields: ['status'] });
  const internal = { ...task[INTERNAL], reservedFor, failedVerifications: 0 };
  return revise(uow, task, { ...changes, ...inStatus('todo'), completedAt: null, [INTERNAL]: internal });
}

/** What an operator does to a task, and the protocol has no call for. */
@Injectable()
export class TaskCommands {
  constructor(
    private readonly editor: TaskEditor,
    private readonly verifier: Verifier,
  ) {}

  async reserve(uow: UnitOfWork, { takeOver, ...body }: Reservation): Promise<StoredTask> {
    if (uow.caller.id !== EXEC) demand(uow.caller, 'admin');
    const known = body.publicId ? await uow.tasks.find({ publicId: body.publicId }) : undefined;
    if (!known) return this.editor.create(uow, body, EXEC);
    const locked = await uow.tasks.lock(known.id);
    const claim = await liveClaim(uow, locked);
    if (claim && !(takeOver && claim.holderId === EXEC)) {
      throw conflict(
        'task_already_claimed',
        `${known.publicId} is being worked on. Wait for that run, or cancel it.`,
      );
    }
    const task = await clearClaim(uow, locked);
    const type = await uow.taskTypes.get(task.typeId);
    return requeue(uow, task, EXEC, {
      title: body.title,
      description: body.description ?? task.description,
      customFields: await this.editor.checkedFields(type, { ...task.customFields, ...body.customFields }),
      ...(await withdrawVerification(uow, task)),
    });
  }

  async cancel(uow: UnitOfWork, ref: string, command: TaskCommand): Promise<StoredTask> {
    const task = await uow.tasks.lock(taskKey(ref));
    refuseIfDone(task);
    await note(uow, task, command);
    if (task.status === 'cancelled') return task;
    const run = await uow.runs.newest({ taskId: task.id });
    if (run?.status === 'running') await requestCancel(uow, task, run, 'The task was cancelled.');
    const withdrawn = await withdrawVerification(uow, task);
    uow.emitFor(task, 'task.updated', task, { fields: ['status'] });
    return revise(uow, task, { ...withdrawn, ...inStatus('cancelled') });
  }

  async retry(uow: UnitOfWork, ref: string, command: Retry): Promise<StoredTask> {
    const locked = await uow.tasks.lock(taskKey(ref));
    refuseIfDone(locked);
    await refuseIfClaimed(uow, locked);
    const isRerouted = Boolean(command.agent ?? command.repository ?? command.model);
    if (isUnderVerification(locked) && !isRerouted) await refuseUnlessNewTurn(uow, locked, command);
    const task = await clearClaim(uow, locked);
    await note(uow, task, command);
    const resumed = !isRerouted && (await this.verifier.resume(uow, task));
    if (resumed) return resumed;
    refuseIfReserved(task);
    const queued = await requeue(uow, task, null, await withdrawVerification(uow, task));
    return isRerouted ? this.reroute(uow, queued, command) : queued;
  }

  private async reroute(
    uow: UnitOfWork,
    task: StoredTask,
    { agent, repository, model }: Retry,
  ): Promise<StoredTask> {
    const assigneeId = agent && `agent:${agent}`;
    const customFields = withoutUndefined({
      ...task.customFields,
      ...(repository && { [REPOSITORY_FIELD]: repository }),
      [MODEL_FIELD]:
        model ?? ((await losesModel(uow, task, assigneeId)) ? undefined : task.customFields[MODEL_FIELD]),
    });
    return this.editor.update(uow, task.id, { customFields, assigneeId });
  }
}
