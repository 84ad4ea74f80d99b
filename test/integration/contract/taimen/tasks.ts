import { assertNoSecretName, looksLikeCredential } from './guards.js';
import { CATEGORIES, type Handlers, nulls, pick, type Records, refuseIf, type Row } from './records.js';

const PRIORITIES = ['critical', 'high', 'medium', 'low'];
const isTerminal = (task: Row) => task.systemStatusCategory.startsWith('terminal');
const isUnderReview = (task: Row) => task.verification?.status === 'waiting_human';

export function harnessContext(db: Records, principalId: string) {
  const runs = (status: string) =>
    db
      .where('run', { principalId, status })
      .map((run) =>
        pick(
          run,
          'id taskId claimId sessionId status attempt fencingToken startedAt finishedAt cancelRequestedAt',
        ),
      );
  return {
    protocol: { name: 'control-harness', supportedVersions: ['1', '2'] },
    tenant: { id: db.tenantId, slug: 'acme', name: 'Acme' },
    principal: {
      id: principalId,
      kind: principalId === db.principals.runner ? 'agent' : 'human',
      displayName: 'Someone',
      status: 'active',
    },
    session: null,
    activeSessions: db
      .where('session', { principalId })
      .filter((session) => db.isLive(session))
      .map((session) =>
        pick(
          session,
          'id status clientName clientVersion harnessType harnessVersion controlLevel protocolVersion harnessCapabilities startedAt expiresAt',
        ),
      ),
    activeClaims: db
      .where('claim', { holderId: principalId })
      .filter((claim) => db.isLive(claim))
      .map((claim) => {
        const { publicId, title, status } = db.find('task', claim.taskId);
        return {
          ...pick(claim, 'id taskId sessionId fencingToken expiresAt'),
          taskPublicId: publicId,
          taskTitle: title,
          taskStatus: status,
        };
      }),
    ...{
      activeRuns: runs('running'),
      suspendedRuns: [],
      roles: [],
      capabilities: [],
      skills: [],
      pendingApprovals: [],
    },
    permissions: db.permissions,
    eventCursor: 'ec1_now',
  };
}

export const leaseRoutes = (db: Records): Handlers => {
  const lease = (ttlSeconds = 300) => ({ heartbeatAt: db.now(), expiresAt: db.now(ttlSeconds) });
  const assertLive = (session: Row) =>
    refuseIf(
      !db.isLive(session),
      409,
      session.status === 'active' ? 'session_expired' : 'session_not_active',
    );
  return {
    'GET /agents/me': ({ principalId }) => (
      refuseIf(db.agent?.principalId !== principalId, 404, 'not_found'),
      db.agent
    ),
    'GET /harness/context': ({ principalId }) => harnessContext(db, principalId),
    'POST /sessions': ({
      principalId,
      body: { clientName, clientVersion = '', metadata = {}, ttlSeconds, harness = {} },
    }) =>
      db.add('session', {
        ...{
          principalId,
          status: 'active',
          clientName,
          clientVersion,
          metadata,
          controlLevel: 'connected',
          startedAt: db.now(),
          ...lease(ttlSeconds),
        },
        ...{
          harnessType: harness.type ?? null,
          protocolVersion: harness.protocolVersion ?? '1',
          harnessCapabilities: harness.capabilities ?? null,
        },
        ...{
          harnessVersion: harness.version ?? null,
          hostname: harness.hostname ?? null,
          ...nulls('onBehalfOfId delegationId environment endedAt'),
        },
      }),
    'POST /sessions/{session}:heartbeat': ({ path: { session }, body }) => (
      assertLive(session),
      Object.assign(session, lease(body.ttlSeconds))
    ),
    'POST /sessions/{session}:close': ({ path: { session } }) => {
      for (const claim of db.where('claim', { sessionId: session.id })) db.release(claim, 'session_closed');
      return Object.assign(session, { status: 'closed', endedAt: db.now() });
    },
    'POST /tasks/{task}:claim': ({
      path: { task },
      body: { sessionId, ttlSeconds, intent = '' },
      principalId,
    }) => {
      assertLive(db.find('session', sessionId));
      refuseIf(isTerminal(task), 422, 'task_not_claimable');
      refuseIf(isUnderReview(task), 409, 'verification_pending');
      refuseIf(db.liveClaim(task), 409, 'task_already_claimed');
      for (const dead of db.where('claim', { taskId: task.id })) db.release(dead, 'expired', 'stale');
      const fencingToken = task.claimEpoch + 1;
      const claim = db.add('claim', {
        taskId: task.id,
        sessionId,
        holderId: principalId,
        status: 'active',
        fencingToken,
        intent,
        acquiredAt: db.now(),
        ...lease(ttlSeconds),
        ...nulls('releasedAt releaseReason'),
      });
      db.changeTask(task, { claimEpoch: fencingToken, activeClaimId: claim.id, status: 'doing' });
      return claim;
    },
    'POST /claims/{claim}:heartbeat': ({ path: { claim }, body }) => {
      refuseIf(!db.isLive(claim), 409, claim.status === 'active' ? 'claim_expired' : 'claim_not_active');
      refuseIf(!db.holds(claim), 409, 'session_not_active');
      return Object.assign(claim, lease(body.ttlSeconds));
    },
    'POST /claims/{claim}:release': ({ path: { claim }, body }) =>
      db.release(claim, body.reason ?? 'released'),
  };
};

export const taskRoutes = (db: Records): Handlers => ({
  'GET /work/available': ({ query, typeKeys, principalId }) => {
    const assigneeId = query.assignedToMe === 'true' ? principalId : query.assigneeId;
    const offered = db
      .where('task', { assigneeId, ...pick(query, 'workspaceId projectId') })
      .filter((task) => !isTerminal(task) && !isUnderReview(task) && !db.liveClaim(task))
      .filter((task) => typeKeys.length === 0 || typeKeys.includes(task.typeKey))
      .sort((a, b) => PRIORITIES.indexOf(a.priority) - PRIORITIES.indexOf(b.priority));
    return db.terse && !query.cursor ? { items: [], nextCursor: 'at+0=' } : db.page(offered, query);
  },
  'GET /tasks': ({
    query: { limit, cursor, q = '', includeDescendants: _a, includeSubprojects: _b, ...filter },
  }) =>
    db.page(
      db
        .where('task', filter)
        .filter(({ title }) => title.includes(q))
        .reverse(),
      { limit, cursor },
    ),
  'POST /tasks': ({ body }) => (assertNoSecretName(body.customFields), db.addTask(body)),
  'GET /tasks/{task}': ({ path }) => path.task,
  'PATCH /tasks/{task}': ({ path: { task }, headers, body: { claimId, fencingToken, ...changes } }) => {
    refuseIf(!headers['if-match'], 428, 'if_match_required');
    refuseIf(!/^"task-\d+"$/.test(headers['if-match']), 400, 'invalid_if_match');
    refuseIf(headers['if-match'] !== `"task-${task.version}"`, 409, 'version_conflict', {
      currentVersion: task.version,
    });
    const claim = db.liveClaim(task);
    refuseIf(claim && !claimId, 409, 'task_claimed');
    refuseIf(claimId && (claim?.id !== claimId || claim?.fencingToken !== fencingToken), 409, 'stale_claim');
    refuseIf(
      changes.status === 'shipped' || (changes.status && !CATEGORIES[changes.status]),
      422,
      'invalid_status',
    );
    refuseIf(changes.status && !db.targets(task.status).includes(changes.status), 422, 'invalid_transition');
    assertNoSecretName(changes.customFields);
    db.changeTask(task, changes);
    return task;
  },
  'GET /tasks/{task}/transitions': ({ path: { task } }) => ({
    taskId: task.id,
    ...pick(task, 'publicId typeId typeKey typeVersion status systemStatusCategory'),
    targets: db.targets(task.status).map((status) => ({
      status,
      displayName: status,
      systemStatusCategory: CATEGORIES[status],
      route: status === 'shipped' ? 'complete' : 'update',
    })),
  }),
  'GET /task-types/{type}': ({ path }) => path.type,
  'GET /tasks/{task}/comments': ({ path, query }) =>
    db.page(db.where('comment', { taskId: path.task.id }), query),
  'POST /tasks/{task}/comments': ({ path: { task }, body: { body, ...links }, principalId }) => {
    refuseIf(looksLikeCredential(body), 422, 'secret_material_rejected');
    refuseIf(links.runId && db.find('run', links.runId).taskId !== task.id, 422, 'comment_mismatch');
    return db.addComment(task, body, principalId === db.principals.runner ? 'agent' : 'human', links);
  },
});
