import { Body, Controller, Param } from '@nestjs/common';
import type { Claim, ClaimBody, ReleaseClaimBody } from '../../protocol/claims.js';
import { demandHolder } from '../access/permissions.js';
import { conflict, forbidden, unprocessable } from '../http/api-error.js';
import { Optional, Text, Uuid } from '../http/fields.js';
import { InUnitOfWork, Route } from '../http/route.js';
import { BodyShape } from '../http/shapes.js';
import { refuseIfGated } from '../review/approvals.js';
import { INTERNAL, type StoredTask } from '../store/records.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { missingInput } from '../tasks/inputs.js';
import { inStatus, revise, taskKey } from '../tasks/lifecycle.js';
import { isFinished, isUnderVerification } from '../tasks/task-state.js';
import { clearClaim, endClaim, liveClaim } from './claims.js';
import { isLive, LeaseBody, renewed } from './lease.js';
import { ownSession } from './sessions.js';

class NewClaim extends LeaseBody implements ClaimBody {
  @Uuid() sessionId!: string;
  @Optional() @Text(500) intent?: string;
}

class Release extends BodyShape implements ReleaseClaimBody {
  @Optional() @Text(200) reason?: string;
}

async function checkClaimable(work: UnitOfWork, task: StoredTask): Promise<void> {
  const { publicId, status } = task;
  const { reservedFor } = task[INTERNAL];
  if (work.caller.status === 'retired') throw forbidden('not_eligible', 'A retired agent takes no new work.');
  if (reservedFor && reservedFor !== work.caller.id)
    throw forbidden('not_eligible', `${publicId} belongs to "cpa exec".`);
  if (isFinished(task) || status === 'blocked')
    throw unprocessable('task_not_claimable', `${publicId} is ${status}.`);
  if (await liveClaim(work, task)) throw conflict('task_already_claimed', `${publicId} is claimed already.`);
  if (isUnderVerification(task)) throw conflict('verification_pending', `${publicId} is being checked.`);
  await refuseIfGated(work, task);
  const input = await missingInput(work, task);
  if (input)
    throw conflict('input_missing', `${publicId} needs an artifact of type ${input} from its parent task.`);
}

@Controller()
export class ClaimsController {
  @Route('POST /api/v1/tasks/{ref}:claim', { needs: 'tasks.claim', summary: 'Claim a task' })
  async claim(
    @InUnitOfWork() work: UnitOfWork,
    @Param('ref') ref: string,
    @Body() body: NewClaim,
  ): Promise<Claim> {
    const lease = renewed(work, body);
    const session = await ownSession(work, body.sessionId);
    const locked = await work.tasks.lock(taskKey(ref));
    await checkClaimable(work, locked);
    const task = await clearClaim(work, locked);
    const claim = await work.claims.insert({
      ...work.identity(),
      taskId: task.id,
      sessionId: session.id,
      holderId: work.caller.id,
      status: 'active',
      fencingToken: task.claimEpoch + 1,
      intent: body.intent ?? '',
      acquiredAt: work.now,
      ...lease,
      releasedAt: null,
      releaseReason: null,
    });
    await revise(work, task, {
      activeClaimId: claim.id,
      claimEpoch: claim.fencingToken,
      ...inStatus('in_progress'),
    });
    work.emitFor(task, 'claim.acquired', claim, { sessionId: session.id, fencingToken: claim.fencingToken });
    return claim;
  }

  @Route('POST /api/v1/claims/{id}:heartbeat', { needs: 'tasks.claim', summary: "Renew a claim's lease" })
  async heartbeat(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Body() body: LeaseBody,
  ): Promise<Claim> {
    const lease = renewed(work, body);
    const [claim] = await work.underTask(work.claims, id);
    if (claim.holderId !== work.caller.id)
      throw forbidden('claim_holder_mismatch', 'The claim belongs to another principal.');
    if (claim.status === 'released') throw conflict('claim_not_active', 'The claim has been released.');
    if (!isLive(work, claim)) throw conflict('claim_expired', 'The claim has expired.');
    if (!isLive(work, await work.sessions.get(claim.sessionId)))
      throw conflict('session_not_active', "The claim's session has ended.");
    return work.claims.update(claim, lease);
  }

  @Route('POST /api/v1/claims/{id}:release', {
    needs: ['tasks.claim', 'claims.manage'],
    summary: 'Release a claim',
  })
  async release(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Body() body: Release,
  ): Promise<Claim> {
    const [claim, task] = await work.underTask(work.claims, id);
    demandHolder(work.caller, claim.holderId, 'claim_holder_mismatch');
    return (await endClaim(work, task, claim, 'released', body.reason ?? 'released')).claim;
  }
}
