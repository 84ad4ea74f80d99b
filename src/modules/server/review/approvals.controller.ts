import { Body, Controller, Param, Query } from '@nestjs/common';
import type {
  Approval,
  ApprovalQuery,
  ApprovalStatus,
  DecisionBody,
  RequestApprovalBody,
  Verification,
} from '../../protocol/approvals.js';
import type { Page } from '../../protocol/common.js';
import { OPERATOR } from '../access/principals.js';
import { conflict, unprocessable } from '../http/api-error.js';
import { Choice, Flag, Optional, Text, Uuid } from '../http/fields.js';
import { InUnitOfWork, Route } from '../http/route.js';
import { BodyShape, Paging } from '../http/shapes.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { refuseSecrets } from '../tasks/comments.js';
import { taskKey } from '../tasks/lifecycle.js';
import { closeApproval, openApproval } from './approvals.js';
import { Verifier } from './verifier.js';

class ApprovalFilter extends Paging implements ApprovalQuery {
  @Optional() @Choice('pending', 'approved', 'rejected', 'cancelled') status?: ApprovalStatus;
  @Optional() @Uuid() taskId?: string;
}

class Decision extends BodyShape implements DecisionBody {
  @Optional() @Text(4000) comment?: string;
}

class NewApproval extends Decision implements RequestApprovalBody {
  @Optional() @Text(100) task?: string;
  @Optional() @Uuid() assignedPrincipalId?: string;
  @Optional() @Uuid() requiredRoleId?: string;
  @Optional() @Flag() gate?: boolean;
  @Optional() @Uuid() artifactId?: string;
  @Optional() @Uuid() workspaceId?: string;
}

@Controller()
export class ApprovalsController {
  constructor(private readonly verifier: Verifier) {}

  @Route('GET /api/v1/tasks/{ref}/verifications', {
    needs: 'tasks.read',
    summary: "List the attempts to pass a task's checks",
  })
  async verifications(
    @InUnitOfWork() work: UnitOfWork,
    @Param('ref') ref: string,
    @Query() page: Paging,
  ): Promise<Page<Verification>> {
    return work.verifications.page({ taskId: (await work.tasks.get(taskKey(ref))).id }, page);
  }

  @Route('GET /api/v1/approvals', { needs: 'approvals.read', summary: 'List approvals, newest first' })
  list(@InUnitOfWork() work: UnitOfWork, @Query() filter: ApprovalFilter): Promise<Page<Approval>> {
    return work.approvals.page({ taskId: filter.taskId, status: filter.status }, filter);
  }

  @Route('GET /api/v1/approvals/{id}', { needs: 'approvals.read', summary: 'Read an approval' })
  get(@InUnitOfWork() work: UnitOfWork, @Param('id') id: string): Promise<Approval> {
    return work.approvals.get(id);
  }

  @Route('POST /api/v1/approvals', { needs: 'approvals.manage', status: 201, summary: 'Ask for an approval' })
  async request(@InUnitOfWork() work: UnitOfWork, @Body() body: NewApproval): Promise<Approval> {
    const { assignedPrincipalId, requiredRoleId } = body;
    if (!assignedPrincipalId === !requiredRoleId) {
      throw unprocessable('validation_error', 'Send exactly one of assignedPrincipalId and requiredRoleId.');
    }
    if (assignedPrincipalId && assignedPrincipalId !== OPERATOR.id) {
      throw unprocessable(
        'validation_error',
        `Only a person can approve, and the only one here is ${OPERATOR.id}.`,
      );
    }
    if (body.artifactId) await work.artifacts.get(body.artifactId);
    return openApproval(work, body.task ? await work.tasks.lock(taskKey(body.task)) : undefined, body);
  }

  @Route('POST /api/v1/approvals/{id}:approve', { needs: 'approvals.decide', summary: 'Approve' })
  approve(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Body() body: Decision,
  ): Promise<Approval> {
    return this.decide(work, id, 'approved', body);
  }

  @Route('POST /api/v1/approvals/{id}:reject', {
    needs: 'approvals.decide',
    summary: 'Reject; the comment goes to the agent',
  })
  reject(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Body() body: Decision,
  ): Promise<Approval> {
    return this.decide(work, id, 'rejected', body);
  }

  private async decide(
    work: UnitOfWork,
    id: string,
    status: 'approved' | 'rejected',
    { comment }: Decision,
  ): Promise<Approval> {
    refuseSecrets(comment ?? '');
    const [pending, task] = await work.lockWithTask(work.approvals, id);
    if (pending.status !== 'pending')
      throw conflict('approval_already_decided', `The approval is ${pending.status} already.`);
    const approval = await closeApproval(work, task, pending, status, comment);
    if (task) await this.verifier.approvalDecided(work, task, approval);
    return approval;
  }
}
