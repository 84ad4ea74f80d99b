import { Injectable } from '@nestjs/common';
import type {
  ClaimedInvocation,
  Invocation,
  InvocationError,
  InvocationLease,
} from '../../protocol/skills.js';
import { addArtifact } from '../artifacts/artifacts.js';
import { JsonSchemas } from '../catalog/json-schemas.js';
import { after } from '../clock.js';
import { conflict } from '../http/api-error.js';
import { pick } from '../http/json.js';
import { isLive } from '../leases/lease.js';
import { ownSession } from '../leases/sessions.js';
import { Verifier } from '../review/verifier.js';
import { INTERNAL, type StoredInvocation, type StoredSkill, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import type { CallFailure, Completion, Heartbeat, Offer } from './invocation-bodies.js';
import { announce, endInvocation, excessOf } from './invocations.js';
import { serves } from './skill-access.js';

const GRACE_SECONDS = 30;
const CANDIDATES = 10;

type Locked = [StoredInvocation, StoredTask | undefined];

function leaseEnd(
  work: UnitOfWork,
  { contract }: StoredSkill,
  attemptStartedAt: string,
  seconds: number | undefined,
): string {
  const asked = after(work.now, seconds ?? contract.timeoutSeconds + GRACE_SECONDS);
  const latest = after(attemptStartedAt, 2 * contract.timeoutSeconds + GRACE_SECONDS);
  return asked < latest ? asked : latest;
}

async function leased(
  work: UnitOfWork,
  id: string,
  { fencingToken, sessionId }: InvocationLease,
): Promise<Locked> {
  const [call, task] = await work.lockWithTask(work.invocations, id);
  const held =
    call.status === 'running' &&
    call.fencingToken === fencingToken &&
    call.executorPrincipalId === work.caller.id &&
    call.executorSessionId === (sessionId ?? null) &&
    (call.leaseExpiresAt ?? '') > work.now;
  if (!held)
    throw conflict('stale_invocation_lease', 'That lease no longer holds the call. Discard the result.');
  if (sessionId && !isLive(work, await work.sessions.get(sessionId)))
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

  async claim(work: UnitOfWork, offer: Offer): Promise<ClaimedInvocation | undefined> {
    if (offer.sessionId) await ownSession(work, offer.sessionId);
    if (work.caller.status === 'retired' || !(await work.invocations.newest({ status: 'pending' })))
      return undefined;
    const skills = new Map(
      (await work.skills.all({})).filter((skill) => serves(offer, skill)).map((skill) => [skill.id, skill]),
    );
    if (skills.size === 0) return undefined;
    const candidates = await work.invocations.all(
      { id: offer.invocationId ?? undefined, status: 'pending' },
      {
        narrow: (query) =>
          query.where('availableAt', '<=', work.now).where('skillId', 'in', [...skills.keys()]),
        oldestFirst: true,
        limit: CANDIDATES,
      },
    );
    for (const { id, skillId } of candidates) {
      const skill = skills.get(skillId);
      const [call, task] = await work.lockWithTask(work.invocations, id);
      if (skill && call.status === 'pending' && call.availableAt <= work.now)
        return this.hand(work, [call, task], skill, offer);
    }
    return undefined;
  }

  async heartbeat(work: UnitOfWork, id: string, body: Heartbeat): Promise<Invocation> {
    const [call] = await leased(work, id, body);
    const skill = await work.skills.get(call.skillId);
    const leaseExpiresAt = leaseEnd(
      work,
      skill,
      call[INTERNAL].attemptStartedAt ?? work.now,
      body.leaseSeconds,
    );
    return work.invocations.update(call, { leaseExpiresAt, heartbeatAt: work.now, updatedAt: work.now });
  }

  async complete(work: UnitOfWork, id: string, { output, cost, ...lease }: Completion): Promise<Invocation> {
    const [call, task] = await leased(work, id, lease);
    const { name, version, contract } = await work.skills.get(call.skillId);
    const problem = excessOf(output) ?? (await this.schemas.problemWith(contract.outputs, output));
    if (problem) {
      const error = {
        code: 'output_contract_violation',
        message: `The output ${problem}.`,
        retryable: false,
      };
      return this.end(work, [call, task], 'failed', { error, cost: cost ?? null });
    }
    const artifact = await addArtifact(work, task, {
      type: 'skill_result',
      name: `${name}@${version}`,
      runId: call.runId ?? undefined,
      content: output,
      metadata: { skillInvocationId: call.id },
    });
    return this.end(work, [call, task], 'succeeded', {
      output,
      cost: cost ?? null,
      error: null,
      artifactId: artifact.id,
    });
  }

  async fail(work: UnitOfWork, id: string, body: CallFailure): Promise<Invocation> {
    return this.failAttempt(work, await leased(work, id, body), body.error);
  }

  async expire(work: UnitOfWork, id: string): Promise<void> {
    const locked = await work.lockWithTask(work.invocations, id);
    const [{ leaseExpiresAt }] = locked;
    if (!leaseExpiresAt || leaseExpiresAt > work.now) return;
    await this.failAttempt(work, locked, {
      code: 'lease_expired',
      message: 'Its executor stopped answering.',
      retryable: true,
    });
  }

  async end(
    work: UnitOfWork,
    [call, task]: Locked,
    status: 'succeeded' | 'failed' | 'cancelled',
    changes: Partial<Invocation>,
  ): Promise<Invocation> {
    const ended = await endInvocation(work, task, call, status, changes);
    await this.verifier.invocationEnded(work, task, ended);
    return ended;
  }

  private async hand(
    work: UnitOfWork,
    [call, task]: Locked,
    skill: StoredSkill,
    offer: Offer,
  ): Promise<ClaimedInvocation> {
    const invocation = await work.invocations.update(call, {
      status: 'running',
      attempt: call.attempt + 1,
      fencingToken: call.fencingToken + 1,
      executorPrincipalId: work.caller.id,
      executorSessionId: offer.sessionId ?? null,
      leaseExpiresAt: leaseEnd(work, skill, work.now, offer.leaseSeconds),
      heartbeatAt: work.now,
      startedAt: call.startedAt ?? work.now,
      updatedAt: work.now,
      [INTERNAL]: { attemptStartedAt: work.now },
    });
    announce(work, task, 'claimed', invocation);
    return {
      invocation,
      skill: pick(skill, 'id', 'name', 'version', 'protocol', 'sideEffects', 'riskLevel', 'contract'),
      settings: null,
    };
  }

  private async failAttempt(
    work: UnitOfWork,
    [call, task]: Locked,
    error: InvocationError,
  ): Promise<Invocation> {
    if (!error.retryable || call.attempt >= call.maxAttempts)
      return this.end(work, [call, task], 'failed', { error });
    const { contract } = await work.skills.get(call.skillId);
    announce(work, task, 'requested', call);
    return work.invocations.update(call, {
      status: 'pending',
      error,
      availableAt: after(work.now, contract.retryPolicy.backoffSeconds),
      executorPrincipalId: null,
      executorSessionId: null,
      leaseExpiresAt: null,
      updatedAt: work.now,
    });
  }
}
