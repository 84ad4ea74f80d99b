import { Get, Param, Query } from '@nestjs/common';
import type { Page } from '../../protocol/common.js';
import type { Assignees, RepositoryView, Routing } from '../../protocol/routing.js';
import { Optional, Text } from '../../validation/fields.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController } from '../http/api-controller.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { taskKey } from '../tasks/lifecycle.js';
import { RepositoryDirectory } from './repository-directory.js';
import { routingOf } from './takers.js';

class AssigneesQuery {
  @Optional() @Text(255) repository?: string;
}

@ApiController('api/ext')
export class RepositoriesController {
  constructor(private readonly directory: RepositoryDirectory) {}

  /** List the repositories that a task can name, and who has each. */
  @Get('repositories')
  @Needs('tasks.read')
  async list(@Uow() uow: UnitOfWork): Promise<Page<RepositoryView>> {
    return { items: await this.directory.list(uow), nextCursor: null };
  }

  /** List the agents to which a new task could go. */
  @Get('assignees')
  @Needs('tasks.read')
  async assignees(@Uow() uow: UnitOfWork, @Query() { repository }: AssigneesQuery): Promise<Assignees> {
    return { agents: await this.directory.assignees(uow, repository) };
  }

  /** Read a task's repository and agent. */
  @Get('tasks/:ref/routing')
  @Needs('tasks.read')
  async routing(@Uow() uow: UnitOfWork, @Param('ref') ref: string): Promise<Routing> {
    return routingOf(uow, await uow.tasks.get(taskKey(ref)));
  }
}
