import { type Call, type Handlers, nulls, pick, type Records, refuseIf, type Row } from './records.js';

export const REVIEW = {
  key: 'review',
  kind: 'human',
  description: 'A person reads it',
  when: ['$.task.artifact[commit].metadata.published'],
};

/** What `:succeed` does to a task: it is done at once, or waits for a person when its type asks for a review. */
export function complete(db: Records, task: Row, run: Row) {
  const isPublished = db.where('artifact', { taskId: task.id, type: 'commit' }).at(-1)?.metadata.published;
  db.release(db.find('claim', run.claimId), 'completed');
  if (!isPublished || db.find('type', task.typeId).acceptance.length === 0)
    return db.changeTask(task, { status: 'shipped', completedAt: db.now() });
  const approval = db.add('approval', {
    ...{
      taskId: task.id,
      requestedByPrincipalId: run.principalId,
      status: 'pending',
      gate: true,
      assignedPrincipalId: db.principals.operator,
    },
    ...{ comment: '', excludedPrincipals: [], ...db.stamps() },
    ...nulls('workspaceId artifactId requiredRoleId decisionByPrincipalId decisionAt outcomeStatus'),
  });
  const verification = db.add('verification', {
    ...{
      taskId: task.id,
      attempt: db.where('verification', { taskId: task.id }).length + 1,
      status: 'waiting_human',
      trigger: 'run',
      triggerRef: run.id,
    },
    ...{
      authorityPrincipalId: run.principalId,
      checks: [{ ...REVIEW, source: 'type' }],
      results: [],
      cursor: 0,
      approvalId: approval.id,
    },
    ...{ startedAt: db.now(), updatedAt: db.now(), ...nulls('skillInvocationId nextCheckAt finishedAt') },
  });
  db.changeTask(task, { status: 'doing', verification: pick(verification, 'id status attempt updatedAt') });
}

export const reviewRoutes = (db: Records): Handlers => {
  const decide =
    (approved: boolean) =>
    ({ path: { approval }, body: { comment = '' }, principalId }: Call) => {
      refuseIf(principalId === db.principals.runner, 403, 'permission_denied');
      refuseIf(approval.status !== 'pending', 409, 'approval_already_decided');
      const [task, [verification]] = [
        db.find('task', approval.taskId),
        db.where('verification', { approvalId: approval.id }),
      ];
      const status = approved ? 'passed' : 'failed';
      const why = approved
        ? { reason: null }
        : { reason: 'approval_rejected', message: `approval rejected: ${comment}` };
      Object.assign(verification, {
        status,
        finishedAt: db.now(),
        results: [{ key: 'review', kind: 'human', source: 'type', status, evidence: [], ...why }],
      });
      if (!approved) db.addComment(task, `Verification attempt #${verification.attempt} failed`, 'service');
      db.changeTask(task, {
        status: approved ? 'shipped' : 'ready',
        verification: pick(verification, 'id status attempt updatedAt'),
      });
      return Object.assign(approval, {
        status: approved ? 'approved' : 'rejected',
        comment,
        decisionByPrincipalId: principalId,
        decisionAt: db.now(),
      });
    };
  return {
    'GET /tasks/{task}/verifications': ({ path, query }) =>
      db.page(db.where('verification', { taskId: path.task.id }).reverse(), query),
    'GET /approvals': ({ query, principalId }) => {
      refuseIf(principalId === db.principals.runner, 403, 'permission_denied');
      return db.page(db.where('approval', pick(query, 'status taskId')).reverse(), query);
    },
    'POST /approvals': ({ body }) => {
      refuseIf(Boolean(body.assignedPrincipalId) === Boolean(body.requiredRoleId), 422, 'validation_error');
      refuseIf(true, 403, 'permission_denied');
    },
    'GET /approvals/{approval}': ({ path }) => path.approval,
    'POST /approvals/{approval}:approve': decide(true),
    'POST /approvals/{approval}:reject': decide(false),
  };
};
