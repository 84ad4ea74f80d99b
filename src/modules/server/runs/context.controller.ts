import { Body, Get, HttpCode, HttpStatus, Param, Post, Query } from '@nestjs/common';
import type { RunContext, WorkContext, WorkContextBody } from '../../protocol/context.js';
import type { HarnessContext, HarnessContextQuery } from '../../protocol/identity.js';
import { Flag, Int, Optional, Text, Uuid } from '../../validation/fields.js';
import { AnyKey, Needs } from '../access/permissions.guard.js';
import { ApiController } from '../http/api-controller.js';
import { NoTransaction, Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { ContextService } from './context.service.js';
import { harnessContext } from './harness-context.js';

class SessionChoice implements HarnessContextQuery {
  @Optional() @Uuid() sessionId?: string;
}

class ContextRequest implements WorkContextBody {
  @Optional() @Text(100) task?: string;
  @Optional() @Uuid() runId?: string;
  @Optional() @Text(2000) query?: string;
  @Optional() @Flag() includeMemory?: boolean;
  @Optional() @Uuid() workspaceId?: string;
  @Optional() @Uuid() projectId?: string;
  @Optional() @Flag() includeSubprojects?: boolean;
  @Optional() @Int(1) maxTokens?: number;
}

@ApiController('api/v1')
export class ContextController {
  constructor(private readonly context: ContextService) {}

  /** Who the caller is, and what it has in hand. */
  @Get('harness/context')
  @AnyKey()
  harness(@Uow() uow: UnitOfWork, @Query() { sessionId }: SessionChoice): Promise<HarnessContext> {
    return harnessContext(uow, { sessionId });
  }

  /** What a run needs for its prompt. */
  @Get('runs/:id/context')
  @Needs('tasks.read')
  run(@Uow() uow: UnitOfWork, @Param('id') id: string): Promise<RunContext> {
    return this.context.forRun(uow, id);
  }

  /** The caller's context with a task in focus; this server has no memory. */
  @Post('context')
  @HttpCode(HttpStatus.OK)
  @Needs('tasks.read')
  @NoTransaction()
  task(@Uow() uow: UnitOfWork, @Body() body: ContextRequest): Promise<WorkContext> {
    return this.context.forTask(uow, body);
  }
}
