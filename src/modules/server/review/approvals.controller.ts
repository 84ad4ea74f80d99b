import { Body, Get, Param, Post, Query } from '@nestjs/common';
import type {
  Approval,
  ApprovalQuery,
  ApprovalStatus,
  DecisionBody,
  RequestApprovalBody,
  Verification,
} from '../../protocol/approvals.js';
import type { Page } from '../../protocol/common.js';
import { Choice, Flag, Optional, Text, Uuid } from '../../validation/fields.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController, PostVerb } from '../http/api-controller.js';
import { Paging } from '../http/paging-query.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { taskKey } from '../tasks/lifecycle.js';
import { ApprovalsService } from './approvals.service.js';

class ApprovalFilter extends Paging implements ApprovalQuery {
  @Optional() @Choice('pending', 'approved', 'rejected', 'cancelled') status?: ApprovalStatus;
  @Optional() @Uuid() taskId?: string;
}

class Decision implements DecisionBody {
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

@ApiController('api/v1')
export class ApprovalsController {
  constructor(private readonly approvals: ApprovalsService) {}

  /** List the attempts to pass a task's checks. */
  @Get('tasks/:ref/verifications')
  @Needs('tasks.read')
  async verifications(
    @Uow() uow: UnitOfWork,
    @Param('ref') ref: string,
    @Query() page: Paging,
  ): Promise<Page<Verification>> {
    return uow.verifications.page({ taskId: (await uow.tasks.get(taskKey(ref))).id }, page);
  }

  /** List approvals, newest first. */
  @Get('approvals')
  @Needs('approvals.read')
  list(@Uow() uow: UnitOfWork, @Query() filter: ApprovalFilter): Promise<Page<Approval>> {
    return uow.approvals.page({ taskId: filter.taskId, status: filter.status }, filter);
  }

  /** Read an approval. */
  @Get('approvals/:id')
  @Needs('approvals.read')
  get(@Uow() uow: UnitOfWork, @Param('id') id: string): Promise<Approval> {
    return uow.approvals.get(id);
  }

  /** Ask for an approval. */
  @Post('approvals')
  @Needs('approvals.manage')
  request(@Uow() uow: UnitOfWork, @Body() body: NewApproval): Promise<Approval> {
    return this.approvals.request(uow, body);
  }

  /** Approve. */
  @PostVerb('approvals/:id', 'approve')
  @Needs('approvals.decide')
  approve(@Uow() uow: UnitOfWork, @Param('id') id: string, @Body() body: Decision): Promise<Approval> {
    return this.approvals.decide(uow, id, 'approved', body);
  }

  /** Reject; the comment goes to the agent. */
  @PostVerb('approvals/:id', 'reject')
  @Needs('approvals.decide')
  reject(@Uow() uow: UnitOfWork, @Param('id') id: string, @Body() body: Decision): Promise<Approval> {
    return this.approvals.decide(uow, id, 'rejected', body);
  }
}
