import { Body, Get, Param, Post, Query } from '@nestjs/common';
import type { JsonObject, Page } from '../../protocol/common.js';
import type {
  Action,
  ActionBody,
  ActionStatus,
  Checkpoint,
  CheckpointBody,
  FinishActionBody,
  Run,
} from '../../protocol/runs.js';
import { Choice, Name, Optional, PlainObject, Text } from '../../validation/fields.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController, PostVerb } from '../http/api-controller.js';
import { Paging } from '../http/paging-query.js';
import { Uow } from '../http/transaction.interceptor.js';
import type { Records } from '../store/records.js';
import type { Match, Table } from '../store/table.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { TraceService } from './trace.service.js';

class NewCheckpoint implements CheckpointBody {
  @Name(100) kind!: string;
  @Optional() @PlainObject() data?: JsonObject;
}

class ActionDetails {
  @Optional() @Text(2000) externalReference?: string;
  @Optional() @PlainObject() metadata?: JsonObject;
}

class NewAction extends ActionDetails implements ActionBody {
  @Name(200) action!: string;
  @Optional() @Choice('started', 'completed', 'failed') status?: ActionStatus;
  @Optional() @Text(300) skill?: string;
}

class ActionEnd extends ActionDetails implements FinishActionBody {
  @Choice('completed', 'failed') status!: 'completed' | 'failed';
}

async function entries<Name extends 'checkpoints' | 'actions'>(
  table: Table<Name>,
  run: Run,
  page: Paging,
): Promise<Page<Records[Name]>> {
  const match = { runId: run.id } as Match<Name>;
  if (page.limit !== undefined || page.cursor !== undefined)
    return table.page(match, page, { oldestFirst: true });
  return { items: await table.all(match, { oldestFirst: true }), nextCursor: null };
}

@ApiController('api/v1')
export class TraceController {
  constructor(private readonly trace: TraceService) {}

  /** Record a checkpoint. */
  @Post('runs/:id/checkpoints')
  @Needs('tasks.claim')
  checkpoint(
    @Uow() uow: UnitOfWork,
    @Param('id') id: string,
    @Body() body: NewCheckpoint,
  ): Promise<Checkpoint> {
    return this.trace.checkpoint(uow, id, body);
  }

  /** List checkpoints; all of them unless a page is asked for. */
  @Get('runs/:id/checkpoints')
  @Needs('tasks.read')
  async checkpoints(
    @Uow() uow: UnitOfWork,
    @Param('id') id: string,
    @Query() page: Paging,
  ): Promise<Page<Checkpoint>> {
    return entries(uow.checkpoints, await uow.runs.get(id), page);
  }

  /** Record an action. */
  @Post('runs/:id/actions')
  @Needs('tasks.claim')
  act(@Uow() uow: UnitOfWork, @Param('id') id: string, @Body() body: NewAction): Promise<Action> {
    return this.trace.act(uow, id, body);
  }

  /** End a started action. */
  @PostVerb('runs/:id/actions/:actionId', 'finish')
  @Needs('tasks.claim')
  finish(
    @Uow() uow: UnitOfWork,
    @Param('id') id: string,
    @Param('actionId') actionId: string,
    @Body() body: ActionEnd,
  ): Promise<Action> {
    return this.trace.finish(uow, id, actionId, body);
  }

  /** List actions; all of them unless a page is asked for. */
  @Get('runs/:id/actions')
  @Needs('tasks.read')
  async actions(
    @Uow() uow: UnitOfWork,
    @Param('id') id: string,
    @Query() page: Paging,
  ): Promise<Page<Action>> {
    return entries(uow.actions, await uow.runs.get(id), page);
  }
}
