import { Body, Controller, Param } from '@nestjs/common';
import type { Task } from '../../protocol/tasks.js';
import { InUnitOfWork, Route } from '../http/route.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { taskKey } from './lifecycle.js';
import { NewNamedTask, Reservation, TaskCommand } from './task-bodies.js';
import { TaskCommands } from './task-commands.js';
import { TaskEditor } from './task-editor.js';

@Controller()
export class TaskCommandsController {
  constructor(
    private readonly editor: TaskEditor,
    private readonly commands: TaskCommands,
  ) {}

  @Route('POST /api/ext/tasks', {
    needs: 'tasks.write',
    status: 201,
    summary: 'Create a task with a chosen public id',
  })
  create(@InUnitOfWork() work: UnitOfWork, @Body() body: NewNamedTask): Promise<Task> {
    return this.editor.create(work, body);
  }

  @Route('POST /api/ext/tasks:reserve', {
    needs: 'tasks.write',
    summary: 'Create or reopen a task for "cpa exec"',
  })
  reserve(@InUnitOfWork() work: UnitOfWork, @Body() body: Reservation): Promise<Task> {
    return this.commands.reserve(work, body);
  }

  @Route('POST /api/ext/tasks/{ref}:cancel', {
    needs: 'claims.manage',
    summary: 'Cancel a task, with its run or its review',
  })
  async cancel(
    @InUnitOfWork() work: UnitOfWork,
    @Param('ref') ref: string,
    @Body() body: TaskCommand,
  ): Promise<Task> {
    return this.commands.cancel(work, await work.tasks.lock(taskKey(ref)), body);
  }

  @Route('POST /api/ext/tasks/{ref}:retry', {
    needs: 'claims.manage',
    summary: 'Queue a task again, or repeat its merge',
  })
  async retry(
    @InUnitOfWork() work: UnitOfWork,
    @Param('ref') ref: string,
    @Body() body: TaskCommand,
  ): Promise<Task> {
    return this.commands.retry(work, await work.tasks.lock(taskKey(ref)), body);
  }
}
