import { Injectable } from '@nestjs/common';
import { changedFields } from '../../protocol/hands-on.js';
import { MODEL_FIELD, REPOSITORY_FIELD } from '../../protocol/routing.js';
import { SUBMISSION } from '../../protocol/steering.js';
import { addArtifact } from '../artifacts/artifacts.js';
import { conflict, unprocessable } from '../http/api-error.js';
import { clearClaim, liveClaim } from '../leases/claims.js';
import { withdrawVerification } from '../review/attempts.js';
import type { StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { losesModel } from './assignees.js';
import { addComment } from './comments.js';
import { taskKey } from './lifecycle.js';
import type { TaskCommand, TaskEdit } from './task-bodies.js';
import { note, refuseIfClaimed, refuseIfDone, refuseIfReserved, requeue } from './task-commands.js';
import { TaskEditor } from './task-editor.js';
import { isUnderVerification } from './task-state.js';

/** What the prompt has room for. */
const MAX_NOTICE = 90_000;

/** A run has its copy and its agent, so only what the agent can be told may change under it. */
function refuseUnlessText({ publicId }: StoredTask, { fields, assigneeId, description }: TaskEdit): void {
  const stop = `${publicId} is being worked on. Cancel it, edit it and retry it`;
  if (fields || assigneeId !== undefined)
    throw conflict('task_claimed', `${stop} to change its fields or its agent.`);
  if ((description?.length ?? 0) > MAX_NOTICE)
    throw conflict('task_claimed', `${stop} to give it over ${MAX_NOTICE} characters.`);
}

/** The review and the merge go by the commit that was handed in, whatever the task says by then. */
function refuseIfMovedUnderReview(task: StoredTask, { customFields }: StoredTask): void {
  const isMoved = ['baseBranch', REPOSITORY_FIELD].some(
    (name) => customFields[name] !== task.customFields[name],
  );
  if (!isMoved || !isUnderVerification(task)) return;
  throw conflict(
    'verification_pending',
    `${task.publicId} is handed in. Cancel it, edit it and retry it to change its repository or its base.`,
  );
}

/** What a person does with a task in the agent's place. */
@Injectable()
export class HandsOn {
  constructor(private readonly editor: TaskEditor) {}

  /** A new text reaches a running agent as a comment does. */
  async edit(uow: UnitOfWork, ref: string, edit: TaskEdit): Promise<StoredTask> {
    // Two changes that are each sound could close a cycle together.
    if (edit.after) await uow.acquireLock('catalog');
    const task = await uow.tasks.lock(taskKey(ref));
    const claim = await liveClaim(uow, task);
    if (claim) refuseUnlessText(task, edit);
    const { fields: given, expectedVersion, after, startDate, ...changes } = edit;
    const fields = (await losesModel(uow, task, edit.assigneeId)) ? { [MODEL_FIELD]: null, ...given } : given;
    const edited = await this.editor.update(
      uow,
      task.id,
      { ...changes, customFields: fields && changedFields(task.customFields, fields) },
      expectedVersion,
      { despiteClaim: true, order: { after, startDate } },
    );
    if (fields) refuseIfMovedUnderReview(task, edited);
    const { title, description } = edited;
    if (claim && (title !== task.title || description !== task.description)) {
      const text =
        description === task.description
          ? `Its title is now: ${title}`
          : `It now reads:\n\n${title}\n\n${description}`;
      await addComment(uow, edited, { body: `I have edited the task. ${text}`.trim() });
    }
    return edited;
  }

  /** Queues the task for a run with no agent turn, in place of any review or merge that it waits for. */
  async submit(uow: UnitOfWork, ref: string, command: TaskCommand): Promise<StoredTask> {
    const locked = await uow.tasks.lock(taskKey(ref));
    const { publicId } = locked;
    refuseIfDone(locked);
    refuseIfReserved(locked);
    await refuseIfClaimed(uow, locked);
    if ((await uow.taskTypes.get(locked.typeId)).execution)
      throw unprocessable('task_not_runnable', `${publicId} is done by a skill, and has no branch.`);
    const task = await clearClaim(uow, locked);
    const withdrawn = await withdrawVerification(uow, task);
    await note(uow, task, command);
    await addArtifact(uow, task, { type: SUBMISSION, name: `Submitted by ${uow.caller.displayName}` });
    return requeue(uow, task, null, withdrawn);
  }
}
