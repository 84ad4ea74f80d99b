import { Body, Get, Param } from '@nestjs/common';
import type { ForgeStanding, ImportIssueBody } from '../../protocol/ext.js';
import type { Task } from '../../protocol/tasks.js';
import { Name, Optional, Text } from '../../validation/fields.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController, PostVerb } from '../http/api-controller.js';
import { notFound } from '../http/api-error.js';
import { NoTransaction, Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { taskKey } from '../tasks/lifecycle.js';
import { NewOrderedTask } from '../tasks/order-bodies.js';
import { refuseIfEarlierDiffers } from './issues/earlier-task.js';
import { IssueImport } from './issues/issue-import.js';
import { forgeStanding } from './standing.js';

class IssueToImport extends NewOrderedTask implements ImportIssueBody {
  @Name(2000) issue!: string;
  /** Empty for the issue's own. */
  @Optional() @Text(500) override title = '';
}

@ApiController('api/ext')
export class ForgeController {
  constructor(private readonly issues: IssueImport) {}

  /** Make a task of an issue on the forge. */
  @PostVerb('tasks', 'import')
  @Needs('tasks.write')
  @NoTransaction()
  async import(@Uow() uow: UnitOfWork, @Body() { issue, ...chosen }: IssueToImport): Promise<Task> {
    const task = await this.issues.run(issue, chosen, uow.origin);
    await refuseIfEarlierDiffers(uow, task, chosen);
    return task;
  }

  /** Read a task's issue, pull request and CI, and what it waits for on the forge. */
  @Get('tasks/:ref/forge')
  @Needs('tasks.read')
  async standing(@Uow() uow: UnitOfWork, @Param('ref') ref: string): Promise<ForgeStanding> {
    const standing = await forgeStanding(uow, await uow.tasks.get(taskKey(ref)));
    if (!standing) throw notFound('issue or pull request of', ref);
    return standing;
  }
}
