import { Injectable } from '@nestjs/common';
import { shapeFault } from '../../protocol/skill-data.js';
import type {
  ClaimedInvocation,
  Invocation,
  InvocationError,
  InvocationLease,
} from '../../protocol/skills.js';
import { demandHolder } from '../access/permissions.js';
import { addArtifact } from '../artifacts/artifacts.js';
import { JsonSchemas } from '../catalog/json-schemas.js';
import { after } from '../clock.js';
import { conflict } from '../http/api-error.js';
import { pick } from '../http/json.js';
import { isLive } from '../leases/lease.js';
import { ownSession } from '../leases/sessions.js';
import { offerOf } from '../repositories/offers.js';
import { Verifier } from '../review/verifier.js';
import { INTERNAL, type StoredInvocation, type StoredSkill, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import type { CallFailure, ChecksProgress, Completion, Heartbeat, Offer } from './invocation-bodies.js';
import { announce, endInvocation, isLeaseOver, isSessionClosed, requeueInvocation } from './invocations.js';
import { approvedChecks, isMerge, mergesHeldBack } from './merge-queue.js';
import { serves } from './skill-access.js';

const GRACE_SECONDS = 30;
const CANDIDATES = 10;
/** A merge's checks have their own time limit, and run again each time that the target moves. */
const MERGE_CHECKS_SECONDS = 86_400;

type Locked = [StoredInvocation, StoredTask | undefined];

function leaseEnd(
  uow: UnitOfWork,
  call: Invocation,
  { contract }: StoredSkill,
  attemptStartedAt: string,
  seconds: number | undefined,
): string {
  const asked = after(uow.now, seconds ?? contract.timeoutSeconds + GRACE_SECONDS);
  const latest = after(
    attemptStartedAt,
    2 * contract.timeoutSeconds + (isMerge(call) ? MERGE_CHECKS_SECONDS : GRACE_SECONDS),
  );
  return asked < latest ? asked : latest;
}

function isHeld(uow: UnitOfWork, call: Invocation, fencingToken: number): boolean {
  return (
    call.status === 'running' &&
    call.fencingToken === fencingToken &&
    call.executorPrincipalId === uow.caller.id
  );
}

async function leased(
  uow: UnitOfWork,
  id: string,
  { fencingToken, sessionId }: InvocationLease,
): Promise<Locked> {
  const [call, task] = await uow.lockWithTask(uow.invocations, id);
  const held =
    isHeld(uow, call, fencingToken) &&
    call.executorSessionId === (sessionId ?? null) &&
    (call.leaseExpiresAt ?? '') > uow.now;
  if (!held)
    throw conflict('stale_invocation_lease', 'That lease no longer holds the call. Discard the result.');
  if (sessionId && !isLive(uow, await uow.sessions.get(sessionId)))
    throw conflict('session_not_active', "The lease's session has ended.");
  return [call, task];
}

/** Hands calls to executors and takes their results. */
@Injectable()
export class InvocationLeases {
  constructor(
    private readonly schemas: JsonSchemas,
    private readonly verifier: Verifier,
  ) {}

  async claim(uow: UnitOfWork, offer: Offer): Promise<ClaimedInvocation | undefined> {
    const session = offer.sessionId ? await ownSession(uow, offer.sessionId) : null;
    if (uow.caller.status === 'retired' || !(await uow.invocations.newest({ status: 'pending' })))
      return undefined;
    const skills = new Map(
      (await uow.skills.all({})).filter((skill) => serves(offer, skill)).map((skill) => [skill.id, skill]),
    );
    if (skills.size === 0) return undefined;
    const heldBack = await mergesHeldBack(uow, session && offerOf(session));
    const candidates = await uow.invocations.all(
      { id: offer.invocationId ?? undefined, status: 'pending' },
      {
        narrow: (query) =>
          query
            .where('availableAt', '<=', uow.now)
            .where('skillId', 'in', [...skills.keys()])
            .where('id', 'not in', ['', ...heldBack]),
        oldestFirst: true,
        limit: CANDIDATES,
      },
    );
    for (const { id, skillId } of candidates) {
      const skill = skills.get(skillId);
      const [call, task] = await uow.lockWithTask(uow.invocations, id);
      if (skill && call.status === 'pending' && call.availableAt <= uow.now)
        return this.hand(uow, [call, task], skill, offer);
    }
    return undefined;
  }

  async heartbeat(uow: UnitOfWork, id: string, body: Heartbeat): Promise<Invocation> {
    const [call] = await leased(uow, id, body);
    const skill = await uow.skills.get(call.skillId);
    const leaseExpiresAt = leaseEnd(
      uow,
      call,
      skill,
      call[INTERNAL].attemptStartedAt ?? uow.now,
      body.leaseSeconds,
    );
    return uow.invocations.update(call, { leaseExpiresAt, heartbeatAt: uow.now, updatedAt: uow.now });
  }

  async noteChecks(
    uow: UnitOfWork,
    id: string,
    { fencingToken, running }: ChecksProgress,
  ): Promise<Invocation> {
    const [call] = await uow.lockWithTask(uow.invocations, id);
    if (!isHeld(uow, call, fencingToken))
      throw conflict('stale_invocation_lease', 'That lease no longer holds the merge. Push nothing.');
    return uow.invocations.update(call, { [INTERNAL]: { ...call[INTERNAL], isChecking: running } });
  }

  async complete(uow: UnitOfWork, id: string, { output, cost, ...lease }: Completion): Promise<Invocation> {
    const [call, task] = await leased(uow, id, lease);
    const { name, version, contract } = await uow.skills.get(call.skillId);
    const problem = shapeFault(output) ?? (await this.schemas.problemWith(contract.outputs, output));
    if (problem) {
      const error = {
        code: 'output_contract_violation',
        message: `The output ${problem}.`,
        retryable: false,
      };
      return this.end(uow, [call, task], 'failed', { error, cost: cost ?? null });
    }
    const artifact = await addArtifact(uow, task, {
      type: 'skill_result',
      name: `${name}@${version}`,
      runId: call.runId ?? undefined,
      content: output,
      metadata: { skillInvocationId: call.id },
    });
    return this.end(uow, [call, task], 'succeeded', {
      output,
      cost: cost ?? null,
      error: null,
      artifactId: artifact.id,
    });
  }

  async fail(uow: UnitOfWork, id: string, body: CallFailure): Promise<Invocation> {
    return this.failAttempt(uow, await leased(uow, id, body), body.error);
  }

  async cancel(uow: UnitOfWork, id: string, reason?: string): Promise<Invocation> {
    const locked = await uow.lockWithTask(uow.invocations, id);
    const [{ authorityPrincipalId, finishedAt, status }] = locked;
    demandHolder(uow.caller, authorityPrincipalId, 'permission_denied');
    if (finishedAt) throw conflict('invocation_terminal', `The call has ended: ${status}.`);
    return this.end(uow, locked, 'cancelled', {
      error: { code: 'cancelled', message: reason ?? 'cancelled' },
    });
  }

  async expire(uow: UnitOfWork, id: string): Promise<void> {
    const locked = await uow.lockWithTask(uow.invocations, id);
    const [call, task] = locked;
    if (!(await isLeaseOver(uow, call))) return;
    const error = { code: 'lease_expired', message: 'Its executor stopped answering.', retryable: true };
    // As with a run, a restart costs a merge no attempt and no pause. Other merges wait behind it.
    if (isMerge(call) && (await isSessionClosed(uow, call)))
      await requeueInvocation(uow, task, call, {
        error,
        maxAttempts: call.maxAttempts + 1,
        availableAt: uow.now,
      });
    else await this.failAttempt(uow, locked, error);
  }

  private async end(
    uow: UnitOfWork,
    [call, task]: Locked,
    status: 'succeeded' | 'failed' | 'cancelled',
    changes: Partial<Invocation>,
  ): Promise<Invocation> {
    const ended = await endInvocation(uow, task, call, status, changes);
    await this.verifier.invocationEnded(uow, task, ended);
    return ended;
  }

  private async hand(
    uow: UnitOfWork,
    [call, task]: Locked,
    skill: StoredSkill,
    offer: Offer,
  ): Promise<ClaimedInvocation> {
    const invocation = await uow.invocations.update(call, {
      status: 'running',
      attempt: call.attempt + 1,
      fencingToken: call.fencingToken + 1,
      executorPrincipalId: uow.caller.id,
      executorSessionId: offer.sessionId ?? null,
      leaseExpiresAt: leaseEnd(uow, call, skill, uow.now, offer.leaseSeconds),
      heartbeatAt: uow.now,
      startedAt: call.startedAt ?? uow.now,
      updatedAt: uow.now,
      [INTERNAL]: { attemptStartedAt: uow.now },
    });
    announce(uow, task, 'claimed', invocation);
    return {
      invocation,
      skill: pick(skill, 'id', 'name', 'version', 'protocol', 'sideEffects', 'riskLevel', 'contract'),
      settings: null,
      mergeChecks: await approvedChecks(uow, call),
    };
  }

  private async failAttempt(
    uow: UnitOfWork,
    [call, task]: Locked,
    error: InvocationError,
  ): Promise<Invocation> {
    if (!error.retryable || call.attempt >= call.maxAttempts)
      return this.end(uow, [call, task], 'failed', { error });
    const { contract } = await uow.skills.get(call.skillId);
    const availableAt = after(uow.now, contract.retryPolicy.backoffSeconds);
    return requeueInvocation(uow, task, call, { error, availableAt });
  }
}
