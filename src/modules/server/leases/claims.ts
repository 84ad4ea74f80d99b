import type { Claim, Fence } from '../../protocol/claims.js';
import { conflict, forbidden } from '../http/api-error.js';
import type { StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { inStatus, revise } from '../tasks/lifecycle.js';
import { isLive } from './lease.js';

/** A claim is live only while its session is too. */
export async function liveClaim(work: UnitOfWork, task: StoredTask): Promise<Claim | undefined> {
  if (!task.activeClaimId) return undefined;
  const claim = await work.claims.get(task.activeClaimId);
  return isLive(work, claim) && isLive(work, await work.sessions.get(claim.sessionId)) ? claim : undefined;
}

/** The locked task's live claim, if it is the one that the caller presents. */
export async function fencedClaim(
  work: UnitOfWork,
  task: StoredTask,
  { claimId, fencingToken }: Fence,
): Promise<Claim> {
  const claim = await liveClaim(work, task);
  if (claim?.id !== claimId || claim.fencingToken !== fencingToken) {
    throw conflict('stale_claim', `That claim no longer holds ${task.publicId}.`, {
      claimEpoch: task.claimEpoch,
    });
  }
  if (claim.holderId !== work.caller.id)
    throw forbidden('claim_holder_mismatch', 'The claim belongs to another principal.');
  return claim;
}

/** Ends the claim and leaves its task to the caller, who must clear `activeClaimId`. */
export function closeClaim(
  work: UnitOfWork,
  task: StoredTask,
  claim: Claim,
  status: 'released' | 'stale',
  reason: string,
): Promise<Claim> {
  work.emitFor(task, status === 'stale' ? 'claim.expired' : 'claim.released', claim, {
    sessionId: claim.sessionId,
    reason,
  });
  return work.claims.update(claim, { status, releasedAt: work.now, releaseReason: reason });
}

/** Ends the claim, if it has not ended, and puts its locked task back in the queue. */
export async function endClaim(
  work: UnitOfWork,
  task: StoredTask,
  claim: Claim,
  status: 'released' | 'stale',
  reason: string,
): Promise<{ claim: Claim; task: StoredTask }> {
  if (claim.status !== 'active') return { claim, task };
  return {
    claim: await closeClaim(work, task, claim, status, reason),
    task: await revise(work, task, {
      activeClaimId: null,
      ...(task.status === 'in_progress' && inStatus('todo')),
    }),
  };
}

/** Frees a locked task from a claim whose holder is gone. */
export async function clearClaim(work: UnitOfWork, task: StoredTask): Promise<StoredTask> {
  if (!task.activeClaimId) return task;
  return (await endClaim(work, task, await work.claims.get(task.activeClaimId), 'stale', 'expired')).task;
}
