import type { Claim, Fence } from '../../protocol/claims.js';
import { conflict, forbidden } from '../http/api-error.js';
import type { StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { inStatus, revise } from '../tasks/lifecycle.js';
import { isLive } from './lease.js';

/** A claim is live only while its session is too. */
export async function liveClaim(uow: UnitOfWork, task: StoredTask): Promise<Claim | undefined> {
  if (!task.activeClaimId) return undefined;
  const claim = await uow.claims.get(task.activeClaimId);
  return isLive(uow, claim) && isLive(uow, await uow.sessions.get(claim.sessionId)) ? claim : undefined;
}

/** The locked task's live claim, if it is the one that the caller presents. */
export async function fencedClaim(
  uow: UnitOfWork,
  task: StoredTask,
  { claimId, fencingToken }: Fence,
): Promise<Claim> {
  const claim = await liveClaim(uow, task);
  if (claim?.id !== claimId || claim.fencingToken !== fencingToken) {
    throw conflict('stale_claim', `That claim no longer holds ${task.publicId}.`, {
      claimEpoch: task.claimEpoch,
    });
  }
  if (claim.holderId !== uow.caller.id)
    throw forbidden('claim_holder_mismatch', 'The claim belongs to another principal.');
  return claim;
}

/** Ends the claim and leaves its task to the caller, who must clear `activeClaimId`. */
export function closeClaim(
  uow: UnitOfWork,
  task: StoredTask,
  claim: Claim,
  status: 'released' | 'stale',
  reason: string,
): Promise<Claim> {
  uow.emitFor(task, status === 'stale' ? 'claim.expired' : 'claim.released', claim, {
    sessionId: claim.sessionId,
    reason,
  });
  return uow.claims.update(claim, { status, releasedAt: uow.now, releaseReason: reason });
}

/** Ends the claim, if it has not ended, and puts its locked task back in the queue. */
export async function endClaim(
  uow: UnitOfWork,
  task: StoredTask,
  claim: Claim,
  status: 'released' | 'stale',
  reason: string,
): Promise<{ claim: Claim; task: StoredTask }> {
  if (claim.status !== 'active') return { claim, task };
  return {
    claim: await closeClaim(uow, task, claim, status, reason),
    task: await revise(uow, task, {
      activeClaimId: null,
      ...(task.status === 'in_progress' && inStatus('todo')),
    }),
  };
}

/** Frees a locked task from a claim whose holder is gone. */
export async function clearClaim(uow: UnitOfWork, task: StoredTask): Promise<StoredTask> {
  if (!task.activeClaimId) return task;
  return (await endClaim(uow, task, await uow.claims.get(task.activeClaimId), 'stale', 'expired')).task;
}
