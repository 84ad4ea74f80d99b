import { findPrivateKeys } from '../../portability/private-keys.js';
import { findTokens } from '../../portability/token-patterns.js';
import type { Comment, CommentBody } from '../../protocol/tasks.js';
import { SERVICE } from '../access/principals.js';
import { unprocessable } from '../http/api-error.js';
import type { Principal, StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

export async function addCommentBy(
  uow: UnitOfWork,
  task: StoredTask,
  author: Principal,
  { body, runId, artifactId }: CommentBody,
): Promise<Comment> {
  const comment = await uow.comments.insert({
    ...uow.identity(),
    taskId: task.id,
    authorPrincipalId: author.id,
    author: { kind: author.kind, displayName: author.displayName },
    body,
    runId: runId ?? null,
    artifactId: artifactId ?? null,
    version: 1,
    createdAt: uow.now,
    updatedAt: uow.now,
    editedAt: null,
  });
  uow.emitFor(task, 'comment.created', comment);
  return comment;
}

export function refuseSecrets(body: string): void {
  if (findTokens(body).length > 0 || findPrivateKeys(body).length > 0) {
    throw unprocessable(
      'secret_material_rejected',
      'The comment holds what looks like a key or a token. Remove it.',
    );
  }
}

export async function addComment(uow: UnitOfWork, task: StoredTask, comment: CommentBody): Promise<Comment> {
  const { body, runId, artifactId } = comment;
  refuseSecrets(body);
  const foreignRun = runId && (await uow.runs.find(runId))?.taskId !== task.id;
  const foreignArtifact = artifactId && (await uow.artifacts.find(artifactId))?.taskId !== task.id;
  if (foreignRun || foreignArtifact) {
    throw unprocessable(
      'comment_mismatch',
      `That ${foreignRun ? 'run' : 'artifact'} is not one of ${task.publicId}.`,
    );
  }
  return addCommentBy(uow, task, uow.caller, comment);
}

export function addServiceComment(uow: UnitOfWork, task: StoredTask, body: string): Promise<Comment> {
  return addCommentBy(uow, task, SERVICE, { body });
}
