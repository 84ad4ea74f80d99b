import { Injectable } from '@nestjs/common';
import type { Claim, ClaimBody, ReleaseClaimBody } from '../../protocol/claims.js';
import { demandHolder } from '../access/permissions.js';
import { conflict, forbidden } from '../http/api-error.js';
import { offerOf } from '../repositories/offers.js';
import { tieOnClaim } from '../repositories/tie-tasks.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { checkClaimable } from '../tasks/claim-refusals.js';
import { inStatus, revise, taskKey } from '../tasks/lifecycle.js';
import { clearClaim, endClaim } from './claims.js';
import { isLive, LeaseBody, renewed } from './lease.js';
import { ownSession } from './sessions.js';

/** Gives a task to one holder at a time. */
@Injectable()
export class ClaimsService {
  async claim(uow: UnitOfWork, ref: string, body: ClaimBody): Promise<Claim> {
    const lease = renewed(uow, body);
    const session = await ownSession(uow, body.sessionId);
    const offer = offerOf(session);
    const locked = await uow.tasks.lock(taskKey(ref));
    await checkClaimable(uow, locked, offer);
    const task = await clearClaim(uow, locked);
    const claim = await uow.claims.insert({
      ...uow.identity(),
      taskId: task.id,
      sessionId: session.id,
      holderId: uow.caller.id,
      status: 'active',
      fencingToken: task.claimEpoch + 1,
      intent: body.intent ?? '',
      acquiredAt: uow.now,
      ...lease,
      releasedAt: null,
      releaseReason: null,
    });
    await revise(uow, task, {
      activeClaimId: claim.id,
      claimEpoch: claim.fencingToken,
      ...inStatus('in_progress'),
      ...(await tieOnClaim(uow, task, offer)),
    });
    uow.emitFor(task, 'claim.acquired', claim, { sessionId: session.id, fencingToken: claim.fencingToken });
    return claim;
  }

  async heartbeat(uow: UnitOfWork, id: string, body: LeaseBody): Promise<Claim> {
    const lease = renewed(uow, body);
    const [claim] = await uow.underTask(uow.claims, id);
    if (claim.holderId !== uow.caller.id)
      throw forbidden('claim_holder_mismatch', 'The claim belongs to another principal.');
    if (claim.status === 'released') throw conflict('claim_not_active', 'The claim has been released.');
    if (!isLive(uow, claim)) throw conflict('claim_expired', 'The claim has expired.');
    if (!isLive(uow, await uow.sessions.get(claim.sessionId)))
      throw conflict('session_not_active', "The claim's session has ended.");
    return uow.claims.update(claim, lease);
  }

  async release(uow: UnitOfWork, id: string, body: ReleaseClaimBody): Promise<Claim> {
    const [claim, task] = await uow.underTask(uow.claims, id);
    demandHolder(uow.caller, claim.holderId, 'claim_holder_mismatch');
    return (await endClaim(uow, task, claim, 'released', body.reason ?? 'released')).claim;
  }
}
