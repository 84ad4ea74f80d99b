import { Body, Param, Post } from '@nestjs/common';
import type { Task } from '../../protocol/tasks.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController, PostVerb } from '../http/api-controller.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { NewOrderedTask } from './order-bodies.js';
import { Reservation, Retry, TaskCommand } from './task-bodies.js';
import { TaskCommands } from './task-commands.js';
import { TaskEditor } from './task-editor.js';

@ApiController('api/ext')
export class TaskCommandsController {
  constructor(
    private readonly editor: TaskEditor,
    private readonly commands: TaskCommands,
  ) {}

  /** Create a task with a chosen public id. */
  @Post('tasks')
  @Needs('tasks.write')
  create(@Uow() uow: UnitOfWork, @Body() body: NewOrderedTask): Promise<Task> {
    return this.editor.create(uow, body);
  }

  /** Create or reopen a task for "cpa exec". */
  @PostVerb('tasks', 'reserve')
  @Needs('tasks.write')
  reserve(@Uow() uow: UnitOfWork, @Body() body: Reservation): Promise<Task> {
    return this.commands.reserve(uow, body);
  }

  /** Cancel a task, with its run or its review. */
  @PostVerb('tasks/:ref', 'cancel')
  @Needs('claims.manage', 'tasks.manage')
  cancel(@Uow() uow: UnitOfWork, @Param('ref') ref: string, @Body() body: TaskCommand): Promise<Task> {
    return this.commands.cancel(uow, ref, body);
  }

  /** Queue a task again, or repeat its merge. */
  @PostVerb('tasks/:ref', 'retry')
  @Needs('claims.manage', 'tasks.manage')
  retry(@Uow() uow: UnitOfWork, @Param('ref') ref: string, @Body() body: Retry): Promise<Task> {
    return this.commands.retry(uow, ref, body);
  }
}
