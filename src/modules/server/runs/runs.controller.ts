import { Body, Get, HttpStatus, Param, Query } from '@nestjs/common';
import type { Page } from '../../protocol/common.js';
import type { Run, RunAndTask } from '../../protocol/runs.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController, PostVerb } from '../http/api-controller.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { Cancellation, Failure, NewRun, RunFilter, Success, Suspension } from './run-bodies.js';
import { RunsService } from './runs.service.js';

@ApiController('api/v1')
export class RunsController {
  constructor(private readonly runs: RunsService) {}

  /** Start a run under a claim. */
  @PostVerb('tasks/:ref', 'start-run', HttpStatus.CREATED)
  @Needs('tasks.claim')
  start(@Uow() uow: UnitOfWork, @Param('ref') ref: string, @Body() body: NewRun): Promise<Run> {
    return this.runs.start(uow, ref, body);
  }

  /** List runs, newest first. */
  @Get('runs')
  @Needs('tasks.read')
  list(@Uow() uow: UnitOfWork, @Query() filter: RunFilter): Promise<Page<Run>> {
    return this.runs.list(uow, filter);
  }

  /** Read a run. */
  @Get('runs/:id')
  @Needs('tasks.read')
  get(@Uow() uow: UnitOfWork, @Param('id') id: string): Promise<Run> {
    return uow.runs.get(id);
  }

  /** End a run well, and hand its task in. */
  @PostVerb('runs/:id', 'succeed')
  @Needs('tasks.claim')
  succeed(@Uow() uow: UnitOfWork, @Param('id') id: string, @Body() body: Success): Promise<RunAndTask> {
    return this.runs.succeed(uow, id, body);
  }

  /** End a run as failed; its claim stays. */
  @PostVerb('runs/:id', 'fail')
  @Needs('tasks.claim', 'claims.manage')
  fail(@Uow() uow: UnitOfWork, @Param('id') id: string, @Body() body: Failure): Promise<Run> {
    return this.runs.fail(uow, id, body);
  }

  /** End a run as cancelled; its claim stays. */
  @PostVerb('runs/:id', 'cancel')
  @Needs('tasks.claim', 'claims.manage')
  cancel(@Uow() uow: UnitOfWork, @Param('id') id: string, @Body() body: Cancellation): Promise<Run> {
    return this.runs.cancel(uow, id, body);
  }

  /** End a run that must wait, and release its claim. */
  @PostVerb('runs/:id', 'suspend')
  @Needs('tasks.claim')
  suspend(@Uow() uow: UnitOfWork, @Param('id') id: string, @Body() body: Suspension): Promise<RunAndTask> {
    return this.runs.suspend(uow, id, body);
  }
}
