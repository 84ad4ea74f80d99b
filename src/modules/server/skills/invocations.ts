import type { Invocation } from '../../protocol/skills.js';
import { INTERNAL, type StoredInvocation, type StoredSkill, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { mergeBehind } from './merge-queue.js';

type Request = Pick<
  Invocation,
  'inputs' | 'requestedBy' | 'authorityPrincipalId' | 'authorizationBasis' | 'idempotencyKey' | 'runId'
>;

export function announce(
  uow: UnitOfWork,
  task: StoredTask | undefined,
  what: string,
  invocation: Invocation,
): void {
  const { name, version } = invocation.skill;
  uow.emitFor(task, `skill.invocation_${what}`, invocation, { skill: `${name}@${version}` });
}

export async function queueInvocation(
  uow: UnitOfWork,
  task: StoredTask | undefined,
  skill: StoredSkill,
  request: Request,
): Promise<StoredInvocation> {
  const invocation = await uow.invocations.insert({
    ...uow.identity(),
    skillId: skill.id,
    skill: { name: skill.name, version: skill.version },
    ...request,
    status: 'pending',
    attempt: 0,
    maxAttempts: skill.contract.retryPolicy.maxAttempts,
    availableAt: uow.now,
    output: null,
    error: null,
    cost: null,
    fencingToken: 0,
    executorPrincipalId: null,
    executorSessionId: null,
    leaseExpiresAt: null,
    heartbeatAt: null,
    taskId: task?.id ?? null,
    artifactId: null,
    createdAt: uow.now,
    updatedAt: uow.now,
    startedAt: null,
    finishedAt: null,
    [INTERNAL]: { attemptStartedAt: null },
  });
  announce(uow, task, 'requested', invocation);
  return invocation;
}

export async function endInvocation(
  uow: UnitOfWork,
  task: StoredTask | undefined,
  invocation: StoredInvocation,
  status: 'succeeded' | 'failed' | 'cancelled',
  changes: Partial<Invocation>,
): Promise<StoredInvocation> {
  announce(uow, task, status, invocation);
  // Runners wake only when a call is requested.
  const next = await mergeBehind(uow, invocation);
  if (next) announce(uow, await uow.tasks.find(next.taskId ?? ''), 'requested', next);
  return uow.invocations.update(invocation, {
    ...changes,
    status,
    leaseExpiresAt: null,
    finishedAt: uow.now,
    updatedAt: uow.now,
  });
}

export function requeueInvocation(
  uow: UnitOfWork,
  task: StoredTask | undefined,
  invocation: StoredInvocation,
  changes: Partial<Invocation>,
): Promise<StoredInvocation> {
  announce(uow, task, 'requested', invocation);
  return uow.invocations.update(invocation, {
    ...changes,
    status: 'pending',
    executorPrincipalId: null,
    executorSessionId: null,
    leaseExpiresAt: null,
    updatedAt: uow.now,
  });
}

/** A runner closes the session of its dead predecessor when it starts. */
export async function isSessionClosed(uow: UnitOfWork, { executorSessionId }: Invocation): Promise<boolean> {
  return !!executorSessionId && (await uow.sessions.find(executorSessionId))?.status === 'closed';
}

/** No result is taken from a closed session, so its lease is not waited out. */
export async function isLeaseOver(uow: UnitOfWork, invocation: Invocation): Promise<boolean> {
  const { leaseExpiresAt } = invocation;
  return !!leaseExpiresAt && (leaseExpiresAt <= uow.now || (await isSessionClosed(uow, invocation)));
}
