import { Injectable } from '@nestjs/common';
import type { Approval, RequestApprovalBody } from '../../protocol/approvals.js';
import type { ReviewBody } from '../../protocol/ext.js';
import { may } from '../access/permissions.js';
import { isReviewer, nameOf, OPERATOR } from '../access/principals.js';
import { conflict, forbidden, unprocessable } from '../http/api-error.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { addComment, refuseSecrets } from '../tasks/comments.js';
import { taskKey } from '../tasks/lifecycle.js';
import { closeApproval, openApproval } from './approvals.js';
import { reviewText } from './review-text.js';
import { Verifier } from './verifier.js';

/** What the prompt has room for. */
const MAX_REVIEW = 90_000;

/** What is assigned to the operator is anyone's to review. An admin can stand in for everyone. */
async function checkAssignee(uow: UnitOfWork, { assignedPrincipalId: assignee }: Approval): Promise<void> {
  if (!assignee || [OPERATOR.id, uow.caller.id].includes(assignee) || may(uow.caller, 'admin')) return;
  throw forbidden('permission_denied', `This review is for ${await nameOf(uow, assignee)}, or an admin.`);
}

/** Asks for approvals and records decisions. */
@Injectable()
export class ApprovalsService {
  constructor(private readonly verifier: Verifier) {}

  async request(uow: UnitOfWork, body: RequestApprovalBody): Promise<Approval> {
    const { assignedPrincipalId, requiredRoleId } = body;
    if (!assignedPrincipalId === !requiredRoleId) {
      throw unprocessable('validation_error', 'Send exactly one of assignedPrincipalId and requiredRoleId.');
    }
    if (assignedPrincipalId && !(await isReviewer(uow, assignedPrincipalId)))
      throw unprocessable('validation_error', 'assignedPrincipalId must be that of a person who may review.');
    if (body.artifactId) await uow.artifacts.get(body.artifactId);
    return openApproval(uow, body.task ? await uow.tasks.lock(taskKey(body.task)) : undefined, body);
  }

  async decide(
    uow: UnitOfWork,
    id: string,
    status: 'approved' | 'rejected',
    review: ReviewBody,
  ): Promise<Approval> {
    const { comment } = review;
    const body = reviewText(review);
    if (status === 'rejected' && comment !== undefined && !body)
      throw unprocessable('validation_error', 'The comment is blank. Tell the agent what to change.');
    if (body.length > MAX_REVIEW)
      throw unprocessable(
        'validation_error',
        `A review may have ${MAX_REVIEW} characters. Send the rest later.`,
      );
    refuseSecrets(body);
    const [pending, task] = await uow.lockWithTask(uow.approvals, id);
    if (pending.status !== 'pending')
      throw conflict('approval_already_decided', `The approval is ${pending.status} already.`);
    await checkAssignee(uow, pending);
    const approval = await closeApproval(uow, task, pending, status, comment);
    if (task && body) await addComment(uow, task, { body });
    if (task) await this.verifier.approvalDecided(uow, task, approval);
    return approval;
  }
}
