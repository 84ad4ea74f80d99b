// Verdicts on a locked task that come from outside its checks, as from a forge.
import { pick } from '../http/json.js';
import { INTERNAL, type StoredTask, type StoredVerification } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { complete } from '../tasks/lifecycle.js';
import { isUnderVerification } from '../tasks/task-state.js';
import { closeApproval } from './approvals.js';
import { failAttempt, passAttempt, withdrawVerification } from './attempts.js';
import type { Verdict } from './verdicts.js';

/** Ends what the open attempt waits for, and answers that attempt. */
async function interrupt(
  uow: UnitOfWork,
  task: StoredTask,
  decision: 'approved' | 'rejected' | 'cancelled',
): Promise<StoredVerification> {
  const { id, approvalId } = await uow.verifications.get(task.verification?.id ?? '');
  const review = approvalId ? await uow.approvals.get(approvalId) : undefined;
  if (review?.status === 'pending') await closeApproval(uow, task, review, decision);
  await withdrawVerification(uow, task);
  return uow.verifications.get(id);
}

/** Returns a task under verification to its agent. It never blocks: the caller keeps its own count. */
export async function sendBack(
  uow: UnitOfWork,
  task: StoredTask,
  reason: string,
  message: string,
): Promise<StoredTask> {
  const attempt = await interrupt(uow, task, reason === 'approval_rejected' ? 'rejected' : 'cancelled');
  const { key = 'review', kind = 'human', source = 'type' } = attempt.checks[attempt.cursor] ?? {};
  const result = { key, kind, source, status: 'failed' as const, reason, message, evidence: [] };
  return failAttempt(
    uow,
    { ...task, [INTERNAL]: { ...task[INTERNAL], failedVerifications: 0 } },
    attempt,
    result,
    false,
  );
}

/** Completes a task in any state. The check that it waits at gets the verdict, and the later ones are skipped. */
export async function passWithoutChecks(
  uow: UnitOfWork,
  task: StoredTask,
  verdict: Verdict,
): Promise<StoredTask> {
  if (!isUnderVerification(task)) return complete(uow, task);
  const attempt = await interrupt(uow, task, 'approved');
  const rest = attempt.checks.slice(attempt.cursor).map((check, place) => ({
    ...pick(check, 'key', 'kind', 'source'),
    ...(place === 0 ? verdict : { status: 'skipped' as const, reason: 'merged_on_forge', evidence: [] }),
  }));
  return passAttempt(uow, task, {
    ...attempt,
    results: [...attempt.results, ...rest],
    cursor: attempt.checks.length,
  });
}
