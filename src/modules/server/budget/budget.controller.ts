import { Body, Get, Param, Put } from '@nestjs/common';
import type { Budgets, TaskBudget, UsageBody } from '../../protocol/budgets.js';
import type { JsonObject } from '../../protocol/common.js';
import { PlainObject } from '../../validation/fields.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController } from '../http/api-controller.js';
import { NoReplay, Uow } from '../http/transaction.interceptor.js';
import { recordUsage } from '../runs/runs.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { taskKey } from '../tasks/lifecycle.js';
import { budgets, taskBudget } from './budgets.js';

class RunUsage implements UsageBody {
  @PlainObject() usage!: JsonObject;
}

@ApiController('api/ext')
export class BudgetController {
  /** Read the caps, and what has been spent today. */
  @Get('budget')
  @Needs('tasks.read')
  budgets(@Uow() uow: UnitOfWork): Promise<Budgets> {
    return budgets(uow);
  }

  /** Read what a task has spent, against its caps. */
  @Get('tasks/:ref/budget')
  @Needs('tasks.read')
  async ofTask(@Uow() uow: UnitOfWork, @Param('ref') ref: string): Promise<TaskBudget> {
    return taskBudget(uow, await uow.tasks.get(taskKey(ref)));
  }

  /** Say what a run has used so far, and learn what the day has left. */
  @Put('runs/:id/usage')
  @Needs('tasks.claim')
  @NoReplay()
  async report(@Uow() uow: UnitOfWork, @Param('id') id: string, @Body() body: RunUsage): Promise<Budgets> {
    await recordUsage(uow, id, body.usage);
    return budgets(uow);
  }
}
