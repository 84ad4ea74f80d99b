import type { ApprovalStatus, RequestApprovalBody } from '../../protocol/approvals.js';
import { INTERNAL, type StoredApproval, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

export async function openApproval(
  uow: UnitOfWork,
  task: StoredTask | undefined,
  body: RequestApprovalBody,
  { isReview = false } = {},
): Promise<StoredApproval> {
  const approval = await uow.approvals.insert({
    ...uow.identity(),
    workspaceId: body.workspaceId ?? task?.workspaceId ?? null,
    taskId: task?.id ?? null,
    artifactId: body.artifactId ?? null,
    requestedByPrincipalId: uow.caller.id,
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
    createdAt: uow.now,
    updatedAt: uow.now,
    [INTERNAL]: { spent: isReview },
  });
  uow.emitFor(task, 'approval.requested', approval);
  return approval;
}

export function closeApproval(
  uow: UnitOfWork,
  task: StoredTask | undefined,
  approval: StoredApproval,
  status: Exclude<ApprovalStatus, 'pending'>,
  comment?: string,
): Promise<StoredApproval> {
  uow.emitFor(task, `approval.${status}`, approval);
  return uow.approvals.update(approval, {
    status,
    comment: comment ?? approval.comment,
    decisionByPrincipalId: uow.caller.id,
    decisionAt: uow.now,
    version: approval.version + 1,
    updatedAt: uow.now,
  });
}
