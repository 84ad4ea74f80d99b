import { Body, Param } from '@nestjs/common';
import type { Task } from '../../protocol/tasks.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController, PostVerb } from '../http/api-controller.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { HandsOn } from './hands-on.js';
import { TaskCommand, TaskEdit } from './task-bodies.js';

@ApiController('api/ext')
export class HandsOnController {
  constructor(private readonly handsOn: HandsOn) {}

  /** Change a task's text, fields, priority or agent, or what it waits for. */
  @PostVerb('tasks/:ref', 'edit')
  @Needs('claims.manage', 'tasks.manage')
  edit(@Uow() uow: UnitOfWork, @Param('ref') ref: string, @Body() body: TaskEdit): Promise<Task> {
    return this.handsOn.edit(uow, ref, body);
  }

  /** Have the task's branch checked and sent to review, with no agent turn. */
  @PostVerb('tasks/:ref', 'submit')
  @Needs('claims.manage', 'tasks.manage')
  submit(@Uow() uow: UnitOfWork, @Param('ref') ref: string, @Body() body: TaskCommand): Promise<Task> {
    return this.handsOn.submit(uow, ref, body);
  }
}
