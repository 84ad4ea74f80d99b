import type { CheckResult } from '../../protocol/approvals.js';
import { failedAttemptComment } from '../../protocol/daemon-comments.js';
import { addArtifact } from '../artifacts/artifacts.js';
import { conflict } from '../http/api-error.js';
import { pick } from '../http/json.js';
import { endInvocation } from '../skills/invocations.js';
import { INTERNAL, type StoredTask, type StoredVerification } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { addServiceComment } from '../tasks/comments.js';
import { complete, inStatus, revise } from '../tasks/lifecycle.js';
import { isUnderVerification } from '../tasks/task-state.js';
import { closeApproval } from './approvals.js';

const FAILURES_THAT_BLOCK = 3;
/** More than a reviewer's comment can have. */
const MAX_MESSAGE = 5000;

/** Stores the attempt's new state, and answers what its task must show of it. */
export async function saveAttempt(
  uow: UnitOfWork,
  attempt: StoredVerification,
  changes: Partial<StoredVerification>,
): Promise<Pick<StoredTask, 'verification' | 'activeClaimId'>> {
  const saved = await uow.verifications.update(attempt, {
    nextCheckAt: null,
    ...changes,
    updatedAt: uow.now,
  });
  return { verification: pick(saved, 'id', 'status', 'attempt', 'updatedAt'), activeClaimId: null };
}

export async function passAttempt(
  uow: UnitOfWork,
  task: StoredTask,
  attempt: StoredVerification,
): Promise<StoredTask> {
  const shown = await saveAttempt(uow, attempt, { status: 'passed', finishedAt: uow.now });
  await addArtifact(uow, task, {
    type: 'verification',
    name: `Verification attempt #${attempt.attempt}`,
    content: { verificationId: attempt.id, results: attempt.results },
  });
  uow.emitFor(task, 'task.verification_passed', task, { verificationId: attempt.id });
  return complete(uow, task, { ...shown, [INTERNAL]: { ...task[INTERNAL], failedVerifications: 0 } });
}

/** Whether the attempt has no commit to review, and shows a person the agent's message alone. */
export function asksQuestion({ [INTERNAL]: { needsPerson, commitId } }: StoredVerification): boolean {
  return needsPerson === true && commitId === null;
}

function whatFollows(task: StoredTask, result: CheckResult, held: boolean, blocked: boolean): string {
  const retry = `"cpa task retry ${task.publicId}"`;
  if (!held)
    return blocked
      ? `\n\nThe task has failed ${FAILURES_THAT_BLOCK} times in a row and is blocked. ${retry} queues it again.`
      : '';
  const link = result.details?.pullRequestUrl;
  const remedy =
    typeof link === 'string' ? `Open a pull request: ${link}\nOnce it is merged` : 'Once the cause is mended';
  return `\n\nThe agent cannot mend this, so the task waits for a person. ${remedy}, ${retry} repeats this check alone.`;
}

/** Returns the task to its agent or, when `held` or after too many failures, blocks it. */
export async function failAttempt(
  uow: UnitOfWork,
  task: StoredTask,
  attempt: StoredVerification,
  result: CheckResult,
  held: boolean,
): Promise<StoredTask> {
  const shown = await saveAttempt(uow, attempt, {
    status: 'failed',
    results: [...attempt.results, { ...result, message: result.message?.slice(0, MAX_MESSAGE) }],
    finishedAt: uow.now,
    [INTERNAL]: { ...attempt[INTERNAL], held },
  });
  const isRejection = result.reason === 'approval_rejected';
  const isAnswer = isRejection && asksQuestion(attempt);
  const failedVerifications = task[INTERNAL].failedVerifications + (held || isAnswer ? 0 : 1);
  const blocked = held || failedVerifications >= FAILURES_THAT_BLOCK;
  // A reviewer's words are a comment of their own already.
  const account = isRejection ? '' : failedAttemptComment(attempt.attempt, result.key, result.message ?? '');
  const notice = (account + whatFollows(task, result, held, blocked)).trim();
  if (notice) await addServiceComment(uow, task, notice);
  uow.emitFor(task, 'task.verification_failed', task, { verificationId: attempt.id, reason: result.reason });
  return revise(uow, task, {
    ...shown,
    ...inStatus(blocked ? 'blocked' : 'todo'),
    [INTERNAL]: { ...task[INTERNAL], failedVerifications: blocked ? 0 : failedVerifications },
  });
}

/** Cancels the locked task's open attempt, if it has one, and answers the change for the task. */
export async function withdrawVerification(uow: UnitOfWork, task: StoredTask): Promise<Partial<StoredTask>> {
  if (!task.verification || !isUnderVerification(task)) return {};
  const attempt = await uow.verifications.get(task.verification.id);
  const call = attempt.skillInvocationId ? await uow.invocations.get(attempt.skillInvocationId) : undefined;
  if (call?.status === 'running' && !call[INTERNAL].isChecking) {
    throw conflict(
      'skill_running',
      `${call.skill.name} is running for ${task.publicId}, and cannot be called back. Wait for it.`,
    );
  }
  if (call?.status === 'pending' || call?.status === 'running')
    await endInvocation(uow, task, call, 'cancelled', { error: { code: 'cancelled' } });
  const review = attempt.approvalId ? await uow.approvals.get(attempt.approvalId) : undefined;
  if (review?.status === 'pending') await closeApproval(uow, task, review, 'cancelled');
  return saveAttempt(uow, attempt, { status: 'cancelled', finishedAt: uow.now });
}
