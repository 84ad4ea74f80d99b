import type { ApprovalStatus, RequestApprovalBody } from '../../protocol/approvals.js';
import { conflict } from '../http/api-error.js';
import { INTERNAL, type StoredApproval, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

export async function openApproval(
  work: UnitOfWork,
  task: StoredTask | undefined,
  body: RequestApprovalBody,
  { isReview = false } = {},
): Promise<StoredApproval> {
  const approval = await work.approvals.insert({
    ...work.identity(),
    workspaceId: body.workspaceId ?? task?.workspaceId ?? null,
    taskId: task?.id ?? null,
    artifactId: body.artifactId ?? null,
    requestedByPrincipalId: work.caller.id,
    status: 'pending',
    gate: body.gate ?? false,
    requiredRoleId: body.requiredRoleId ?? null,
    assignedPrincipalId: body.assignedPrincipalId ?? null,
    decisionByPrincipalId: null,
    decisionAt: null,
    comment: body.comment ?? '',
    version: 1,
    outcomeStatus: null,
    excludedPrincipals: [],
    createdAt: work.now,
    updatedAt: work.now,
    [INTERNAL]: { spent: isReview },
  });
  work.emitFor(task, 'approval.requested', approval);
  return approval;
}

export function closeApproval(
  work: UnitOfWork,
  task: StoredTask | undefined,
  approval: StoredApproval,
  status: Exclude<ApprovalStatus, 'pending'>,
  comment?: string,
): Promise<StoredApproval> {
  work.emitFor(task, `approval.${status}`, approval);
  return work.approvals.update(approval, {
    status,
    comment: comment ?? approval.comment,
    decisionByPrincipalId: work.caller.id,
    decisionAt: work.now,
    version: approval.version + 1,
    updatedAt: work.now,
  });
}

export async function refuseIfGated(work: UnitOfWork, task: StoredTask): Promise<void> {
  const gate = await work.approvals.find({ gatedTaskId: task.id });
  if (gate)
    throw conflict('approval_required', `${task.publicId} is waiting for an approval.`, {
      approvalId: gate.id,
    });
}
