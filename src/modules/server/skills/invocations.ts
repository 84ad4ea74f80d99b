import type { Invocation } from '../../protocol/skills.js';
import { INTERNAL, type StoredInvocation, type StoredSkill, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

type Request = Pick<
  Invocation,
  'inputs' | 'requestedBy' | 'authorityPrincipalId' | 'authorizationBasis' | 'idempotencyKey' | 'runId'
>;

const LIMITS = { bytes: 256 * 1024, depth: 20, nodes: 5000 };

/** Why `value` cannot be a call's inputs or output, whatever the skill's schema says. */
export function excessOf(value: unknown): string | undefined {
  if (Buffer.byteLength(JSON.stringify(value)) > LIMITS.bytes) return 'is larger than 256 KiB';
  let nodes = 0;
  for (let level = [value], depth = 0; level.length > 0; depth++) {
    nodes += level.length;
    if (depth > LIMITS.depth) return `nests more than ${LIMITS.depth} levels`;
    if (nodes > LIMITS.nodes) return `has more than ${LIMITS.nodes} values`;
    level = level.flatMap((item): unknown[] => (typeof item === 'object' && item ? Object.values(item) : []));
  }
  return undefined;
}

export function announce(
  work: UnitOfWork,
  task: StoredTask | undefined,
  what: string,
  invocation: Invocation,
): void {
  const { name, version } = invocation.skill;
  work.emitFor(task, `skill.invocation_${what}`, invocation, { skill: `${name}@${version}` });
}

export async function queueInvocation(
  work: UnitOfWork,
  task: StoredTask | undefined,
  skill: StoredSkill,
  request: Request,
): Promise<StoredInvocation> {
  const invocation = await work.invocations.insert({
    ...work.identity(),
    skillId: skill.id,
    skill: { name: skill.name, version: skill.version },
    ...request,
    status: 'pending',
    attempt: 0,
    maxAttempts: skill.contract.retryPolicy.maxAttempts,
    availableAt: work.now,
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
    createdAt: work.now,
    updatedAt: work.now,
    startedAt: null,
    finishedAt: null,
    [INTERNAL]: { attemptStartedAt: null },
  });
  announce(work, task, 'requested', invocation);
  return invocation;
}

export function endInvocation(
  work: UnitOfWork,
  task: StoredTask | undefined,
  invocation: StoredInvocation,
  status: 'succeeded' | 'failed' | 'cancelled',
  changes: Partial<Invocation>,
): Promise<StoredInvocation> {
  announce(work, task, status, invocation);
  return work.invocations.update(invocation, {
    ...changes,
    status,
    leaseExpiresAt: null,
    finishedAt: work.now,
    updatedAt: work.now,
  });
}
