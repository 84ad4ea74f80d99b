import { Body, Get, Param, Post, Query } from '@nestjs/common';
import type { Page } from '../../protocol/common.js';
import type { Skill } from '../../protocol/skills.js';
import type { TaskType } from '../../protocol/task-types.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController } from '../http/api-controller.js';
import { Paging } from '../http/paging-query.js';
import { Uow } from '../http/transaction.interceptor.js';
import { skillNamed } from '../skills/skill-access.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { NewSkill, NewTaskType } from './catalog-bodies.js';
import { CatalogService } from './catalog.service.js';

@ApiController('api')
export class CatalogController {
  constructor(private readonly catalog: CatalogService) {}

  /** Read one version of a task type. */
  @Get('v1/task-types/:id')
  @Needs('task_types.read')
  taskType(@Uow() uow: UnitOfWork, @Param('id') id: string): Promise<TaskType> {
    return uow.taskTypes.get(id);
  }

  /** List every version of every task type. */
  @Get('ext/task-types')
  @Needs('task_types.read')
  taskTypes(@Uow() uow: UnitOfWork, @Query() page: Paging): Promise<Page<TaskType>> {
    return uow.taskTypes.page({}, page);
  }

  /** Register the next version of a task type. */
  @Post('ext/task-types')
  @Needs('admin')
  addTaskType(@Uow() uow: UnitOfWork, @Body() body: NewTaskType): Promise<TaskType> {
    return this.catalog.registerTaskType(uow, body);
  }

  /** Read a skill, named as name@version. */
  @Get('v1/skills/:ref')
  @Needs('tasks.read', 'skills.invoke', 'skills.execute')
  skill(@Uow() uow: UnitOfWork, @Param('ref') ref: string): Promise<Skill> {
    return skillNamed(uow, ref);
  }

  /** List skills. */
  @Get('ext/skills')
  @Needs('tasks.read', 'skills.invoke', 'skills.execute')
  skills(@Uow() uow: UnitOfWork, @Query() page: Paging): Promise<Page<Skill>> {
    return uow.skills.page({}, page);
  }

  /** Register a skill. */
  @Post('ext/skills')
  @Needs('admin')
  addSkill(@Uow() uow: UnitOfWork, @Body() body: NewSkill): Promise<Skill> {
    return this.catalog.registerSkill(uow, body);
  }
}
