import { type Call, type Handlers, nulls, pick, type Records, refuseIf, type Row } from './records.js';
import { addArtifact } from './runs.js';

export function addSkill(db: Records, name: string, implementation: Row, output = 'sum') {
  const contract = {
    ...{
      inputs: { type: 'object' },
      outputs: { type: 'object', required: [output] },
      timeoutSeconds: 60,
      retryPolicy: { maxAttempts: 1, backoffSeconds: 0 },
    },
    ...{
      idempotency: 'none',
      requiredPermissions: [],
      preconditions: [],
      postconditions: [],
      costModel: null,
    },
    implementation: { ...nulls('endpoint entrypoint auth'), ...implementation },
  };
  return db.add('skill', {
    name,
    version: '1',
    protocol: implementation.protocol,
    contract,
    status: 'active',
    ...nulls('sideEffects riskLevel'),
  });
}

export function addInvocation(db: Records, skill: Row, fields: Row) {
  return db.add('invocation', {
    ...{
      skillId: skill.id,
      skill: pick(skill, 'name version'),
      requestedBy: { kind: 'principal', ref: db.principals.runner },
      authorityPrincipalId: db.principals.runner,
    },
    ...{
      status: 'pending',
      attempt: 0,
      maxAttempts: 1,
      fencingToken: 0,
      availableAt: db.now(),
      createdAt: db.now(),
      updatedAt: db.now(),
    },
    ...nulls(
      'authorizationBasis idempotencyKey output error cost executorPrincipalId executorSessionId leaseExpiresAt heartbeatAt taskId runId artifactId startedAt finishedAt',
    ),
    ...fields,
  });
}

function leased({ path: { invocation }, body }: Call) {
  const isHeld = invocation.status === 'running' && invocation.fencingToken === body.fencingToken;
  refuseIf(
    !isHeld || invocation.executorSessionId !== (body.sessionId ?? null),
    409,
    'stale_invocation_lease',
  );
  return invocation;
}

export const skillRoutes = (db: Records): Handlers => ({
  'GET /skills/{skill}': ({ path }) => path.skill,
  'GET /skill-invocations/{invocation}': ({ path }) => path.invocation,
  'POST /skills/{skill}:invoke': ({ path, body }) => addInvocation(db, path.skill, body),
  'POST /skill-invocations:claim': ({ body, principalId }) => {
    for (const invocation of db.where('invocation', { status: 'pending', id: body.invocationId })) {
      const skill = db.find('skill', invocation.skillId);
      if (
        !body.protocols.includes(skill.protocol) ||
        !body.localEntrypoints?.includes(skill.contract.implementation.entrypoint)
      )
        continue;
      const executor = { executorPrincipalId: principalId, executorSessionId: body.sessionId ?? null };
      Object.assign(invocation, executor, {
        status: 'running',
        attempt: 1,
        fencingToken: 1,
        startedAt: db.now(),
        leaseExpiresAt: db.now(9),
      });
      return {
        invocation,
        skill: pick(skill, 'id name version protocol sideEffects riskLevel contract'),
        settings: null,
      };
    }
  },
  'POST /skill-invocations/{invocation}:heartbeat': (call) =>
    Object.assign(leased(call), { leaseExpiresAt: db.now(90) }),
  'POST /skill-invocations/{invocation}:complete': (call) => {
    const result = addArtifact(db, {
      type: 'skill_result',
      name: 'result',
      content: call.body.output,
      ...pick(leased(call), 'taskId runId'),
    });
    return Object.assign(leased(call), {
      status: 'succeeded',
      output: call.body.output,
      artifactId: result.id,
      finishedAt: db.now(),
    });
  },
  'POST /skill-invocations/{invocation}:fail': (call) =>
    Object.assign(leased(call), { status: 'failed', error: call.body.error, finishedAt: db.now() }),
  'POST /skill-invocations/{invocation}:cancel': ({ path }) =>
    Object.assign(path.invocation, { status: 'cancelled', finishedAt: db.now() }),
});
