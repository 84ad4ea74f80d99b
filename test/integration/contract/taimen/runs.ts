import { createHash, randomUUID } from 'node:crypto';
import { assertChildResult } from './guards.js';
import { type Handlers, type Kind, nulls, pick, type Records, refuseIf, type Row } from './records.js';
import { complete } from './reviews.js';
import { harnessContext } from './tasks.js';

const INSTRUCTIONS = {
  layers: [{ source: 'platform', ref: 'default', version: 1, text: 'Keep changes small.' }],
  hash: 'sha256:1',
};

function assertRunning(run: Row) {
  refuseIf(run.status !== 'running', 409, 'run_not_active');
}

function assertFenced(db: Records, run: Row) {
  assertRunning(run);
  refuseIf(!db.holds(db.find('claim', run.claimId)), 409, 'stale_claim');
}

function end(db: Records, run: Row, status: string, fields: Row) {
  assertRunning(run);
  if (db.childTasks.has(run.taskId)) assertChildResult(fields.output);
  return Object.assign(run, { status, finishedAt: db.now(), version: run.version + 1, ...fields });
}

function append(db: Records, kind: Kind, run: Row, fields: Row) {
  return db.add(kind, {
    runId: run.id,
    taskId: run.taskId,
    seq: db.where(kind, { runId: run.id }).length + 1,
    ...fields,
  });
}

export const runRoutes = (db: Records): Handlers => {
  const whole = (kind: Kind, run: Row, query: Row) =>
    db.page(db.where(kind, { runId: run.id }), query.limit || query.cursor ? query : { limit: Infinity });
  return {
    'POST /tasks/{task}:start-run': ({ path: { task }, body, principalId }) => {
      refuseIf(task.systemStatusCategory.startsWith('terminal_'), 422, 'task_not_runnable');
      const claim = db.liveClaim(task);
      refuseIf(claim?.id !== body.claimId || claim?.fencingToken !== body.fencingToken, 409, 'stale_claim');
      refuseIf(db.agent && !body.agentRevisionId, 422, 'agent_revision_required');
      refuseIf(
        body.agentRevisionId && !db.revisions.some(({ id }) => id === body.agentRevisionId),
        422,
        'agent_revision_mismatch',
      );
      for (const earlier of db.where('run', { taskId: task.id, status: 'running' })) {
        refuseIf(earlier.claimId === body.claimId, 409, 'run_already_active');
        end(db, earlier, 'failed', { failureReason: 'superseded' });
      }
      return db.add('run', {
        ...{
          taskId: task.id,
          principalId,
          sessionId: claim!.sessionId,
          attempt: db.where('run', { taskId: task.id }).length + 1,
          status: 'running',
        },
        ...nulls(
          'finishedAt input output failureReason cancelRequestedAt cancelRequestedBy maxDurationSeconds maxActions instructionsHash instructionsRefs agentRevisionId',
        ),
        ...{ startedAt: db.now(), metadata: {}, ...db.stamps(), ...body },
      });
    },
    'GET /runs': ({ query }) =>
      db.page(db.where('run', pick(query, 'taskId claimId status principalId')).reverse(), query),
    'GET /runs/{run}': ({ path }) => path.run,
    'POST /runs/{run}:succeed': ({ path: { run }, body: { output = null, completeTask = true } }) => {
      assertFenced(db, run);
      const task = db.find('task', run.taskId);
      end(db, run, 'succeeded', { output });
      if (completeTask) complete(db, task, run);
      return { run, task };
    },
    'POST /runs/{run}:fail': ({ path, body: { failureReason = 'failed', output = null } }) =>
      end(db, path.run, 'failed', { failureReason, output }),
    'POST /runs/{run}:cancel': ({ path, body }) =>
      end(db, path.run, 'cancelled', { failureReason: body.reason ?? 'cancelled' }),
    'POST /runs/{run}/checkpoints': ({ path: { run }, body }) => {
      assertFenced(db, run);
      return append(db, 'checkpoint', run, {
        createdByPrincipalId: run.principalId,
        data: {},
        createdAt: db.now(),
        ...body,
      });
    },
    'POST /runs/{run}/actions': ({ path: { run }, body }) => {
      assertFenced(db, run);
      refuseIf(run.cancelRequestedAt, 409, 'run_cancel_requested');
      refuseIf(body.skill, 403, 'tool_not_authorized');
      const times = {
        startedAt: db.now(),
        createdAt: db.now(),
        finishedAt: body.status === 'started' ? null : db.now(),
      };
      return append(db, 'action', run, {
        ...pick(run, 'principalId sessionId'),
        status: 'completed',
        metadata: {},
        ...nulls('skillId externalReference'),
        ...times,
        ...body,
      });
    },
    'POST /runs/{run}/actions/{action}:finish': ({ path: { run, action }, body }) => {
      assertFenced(db, run);
      refuseIf(action.status !== 'started', 409, 'action_already_finished');
      return Object.assign(action, body, {
        finishedAt: db.now(),
        metadata: { ...action.metadata, ...body.metadata },
      });
    },
    'GET /runs/{run}/checkpoints': ({ path, query }) => whole('checkpoint', path.run, query),
    'GET /runs/{run}/actions': ({ path, query }) => whole('action', path.run, query),
  };
};

export function addControlMessage(db: Records, run: Row, operation: string, reason = '') {
  run.version++;
  return append(db, 'message', run, {
    ...{
      operation,
      status: 'accepted',
      causalPosition: 'now',
      reason,
      idempotencyKey: randomUUID(),
      requestedByPrincipalId: db.principals.operator,
    },
    ...{ requestId: 'req_1', correlationId: 'cor_1', version: 1, acceptedAt: db.now() },
    ...nulls('directive safeBoundary acknowledgedByPrincipalId causationId resolvedAt'),
  });
}

export const controlRoutes = (db: Records): Handlers => ({
  'POST /runs/{run}:request-cancel': ({ path: { run }, body, principalId }) => {
    assertRunning(run);
    if (run.cancelRequestedAt) return run;
    addControlMessage(db, run, 'request_cancel', body.reason);
    Object.assign(run, { cancelRequestedAt: db.now(), cancelRequestedBy: principalId });
    db.announce('run.cancel_requested', run);
    return run;
  },
  'GET /runs/{run}/control-messages': ({ path, query }) => {
    const messages = db.where('message', { runId: path.run.id });
    const { items, nextCursor } = db.page(messages, query);
    return { items, nextCursor: nextCursor ?? `at+${messages.length}=`, hasMore: nextCursor !== null };
  },
  'POST /runs/{run}/control-messages/{message}:acknowledge': ({ path: { run, message }, body }) => {
    assertFenced(db, run);
    refuseIf(body.claimId !== run.claimId || body.fencingToken !== run.fencingToken, 409, 'stale_claim');
    refuseIf(body.status === 'applied' && !body.safeBoundary, 422, 'validation_error');
    refuseIf(body.expectedRunVersion !== run.version, 409, 'run_version_conflict');
    refuseIf(body.expectedMessageVersion !== message.version, 409, 'control_message_version_conflict');
    refuseIf(
      db.where('message', { runId: run.id, status: 'accepted' })[0] !== message,
      409,
      'control_message_out_of_order',
    );
    Object.assign(message, { status: body.status, version: message.version + 1, resolvedAt: db.now() });
    return { controlMessage: message, runVersion: ++run.version };
  },
});

export function addArtifact(db: Records, fields: Row) {
  return db.add('artifact', {
    ...nulls(
      'workspaceId taskId runId uri content supersedesArtifactId sizeBytes mediaType sha256 typeVersion',
    ),
    ...{
      createdByPrincipalId: db.principals.runner,
      metadata: {},
      contentState: 'none',
      createdAt: db.now(),
      ...fields,
    },
  });
}

export const evidenceRoutes = (db: Records): Handlers => ({
  'POST /artifacts': ({ body: { task, contentRef, ...body } }) => {
    const [taskId, runsTaskId] = [
      task && db.find('task', task).id,
      body.runId && db.find('run', body.runId).taskId,
    ];
    refuseIf(taskId && runsTaskId && taskId !== runsTaskId, 422, 'artifact_mismatch');
    refuseIf(contentRef && !db.contents.has(contentRef), 422, 'content_ref_not_found');
    refuseIf(contentRef && (body.uri || body.content), 422, 'invalid_artifact_content');
    const artifact = addArtifact(db, {
      ...body,
      taskId: taskId ?? null,
      contentState: contentRef ? 'stored' : 'none',
    });
    if (contentRef) db.contents.set(artifact.id, db.contents.get(contentRef)!);
    return artifact;
  },
  'PUT /artifact-contents': ({ body: { bytes }, headers }) => {
    refuseIf(!headers['content-type'], 422, 'validation_error');
    refuseIf(db.terse, 503, 'content_store_unavailable');
    const contentRef = `cref_${randomUUID()}`;
    db.contents.set(contentRef, bytes);
    const sha256 = createHash('sha256').update(bytes).digest('hex');
    return {
      contentRef,
      sizeBytes: Buffer.byteLength(bytes),
      mediaType: headers['content-type'],
      sha256,
      expiresAt: db.now(86_400),
    };
  },
  'GET /artifacts': ({ query }) =>
    db.page(db.where('artifact', pick(query, 'taskId runId workspaceId type')).reverse(), query),
  'GET /artifacts/{artifact}': ({ path }) => path.artifact,
  'GET /artifacts/{artifact}/content': ({ path: { artifact }, query }) => {
    refuseIf(db.terse, 503, 'content_store_unavailable');
    refuseIf(!query.forTask, 404, 'not_found');
    return Buffer.from(db.contents.get(artifact.id)!);
  },
  'GET /runs/{run}/context': ({ path: { run } }) => {
    const newest = (kind: Kind) => db.where(kind, { taskId: run.taskId }).slice(-50);
    const checkpoints = newest('checkpoint').map((row) => ({
      ...pick(row, 'id runId seq kind data createdAt'),
      runAttempt: db.find('run', row.runId).attempt,
    }));
    const artifacts = newest('artifact').map((row) =>
      pick(row, 'id type name uri runId supersedesArtifactId createdAt'),
    );
    return {
      run: pick(
        run,
        'id taskId claimId status attempt fencingToken input maxDurationSeconds maxActions cancelRequestedAt startedAt instructionsHash instructionsRefs',
      ),
      task: pick(
        db.find('task', run.taskId),
        'id publicId title description status priority workspaceId version claimEpoch',
      ),
      claim: pick(db.find('claim', run.claimId), 'id status fencingToken expiresAt sessionId'),
      // The order of these two lists is not documented.
      ...(db.terse
        ? { checkpoints, artifacts }
        : { checkpoints: checkpoints.reverse(), artifacts: artifacts.reverse() }),
      ...{
        instructions: INSTRUCTIONS,
        workspace: null,
        inputs: db.inputs,
        requirements: { roles: [], capabilities: [], skills: [] },
        relations: [],
        approvals: [],
      },
      ...{
        pendingControlMessages: db.where('message', { runId: run.id, status: 'accepted' }),
        childHandles: { items: [], hasMore: false },
      },
      ...{ availableSkills: [], eventCursor: 'ec1_now' },
    };
  },
  'POST /context': ({ body, principalId }) => {
    refuseIf(db.terse, 403, 'permission_denied');
    const items = [
      { text: 'Releases are on Tuesdays.', title: 'Releases', source_path: 'notes/releases', provenance: {} },
    ];
    return {
      operational: {
        ...harnessContext(db, principalId),
        focus: { task: body.task && db.find('task', body.task), artifacts: [], inputs: db.inputs },
      },
      instructions: INSTRUCTIONS,
      ...{
        memory: { trace_id: 't1', sections: [{ kind: 'relevant_facts', items }] },
        memoryStatus: 'ok',
        memoryTraceId: 't1',
        freshness: {},
        warnings: [],
      },
    };
  },
});
