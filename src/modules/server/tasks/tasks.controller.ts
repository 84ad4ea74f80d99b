import { Body, Get, Headers, Param, Patch, Post, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { Page } from '../../protocol/common.js';
import type { Comment, CommentBody, Task, Transitions } from '../../protocol/tasks.js';
import { Name, Optional, Uuid } from '../../validation/fields.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController } from '../http/api-controller.js';
import { ApiError } from '../http/api-error.js';
import { pick } from '../http/json.js';
import { Paging } from '../http/paging-query.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { addComment } from './comments.js';
import { targetsOf, taskKey } from './lifecycle.js';
import { NewTask, QueueFilter, TaskChanges, TaskFilter } from './task-bodies.js';
import { TaskEditor } from './task-editor.js';
import { availableWork, listTasks } from './task-lists.js';

class NewComment implements CommentBody {
  @Name(10_000) body!: string;
  @Optional() @Uuid() runId?: string;
  @Optional() @Uuid() artifactId?: string;
}

function tagged(reply: FastifyReply, task: Task): Task {
  reply.header('etag', `"task-${task.version}"`);
  return task;
}

function expectedVersion(ifMatch: string | undefined): number {
  const form = 'If-Match: "task-<version>", with the quotes';
  if (ifMatch === undefined) throw new ApiError(428, 'if_match_required', `Send ${form}.`);
  const version = /^"task-(\d+)"$/.exec(ifMatch)?.[1];
  if (version === undefined) throw new ApiError(400, 'invalid_if_match', `The header must read ${form}.`);
  return Number(version);
}

@ApiController('api/v1')
export class TasksController {
  constructor(private readonly editor: TaskEditor) {}

  /** List the tasks that can be claimed. */
  @Get('work/available')
  @Needs('tasks.read')
  available(@Uow() uow: UnitOfWork, @Query() filter: QueueFilter): Promise<Page<Task>> {
    return availableWork(uow, filter);
  }

  /** List tasks, newest first. */
  @Get('tasks')
  @Needs('tasks.read')
  list(@Uow() uow: UnitOfWork, @Query() filter: TaskFilter): Promise<Page<Task>> {
    return listTasks(uow, filter);
  }

  /** Create a task. */
  @Post('tasks')
  @Needs('tasks.write')
  create(@Uow() uow: UnitOfWork, @Body() body: NewTask): Promise<Task> {
    return this.editor.create(uow, body);
  }

  /** Read a task. */
  @Get('tasks/:ref')
  @Needs('tasks.read')
  async get(
    @Uow() uow: UnitOfWork,
    @Param('ref') ref: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Task> {
    return tagged(reply, await uow.tasks.get(taskKey(ref)));
  }

  /** Edit a task. */
  @Patch('tasks/:ref')
  @Needs('tasks.write')
  async update(
    @Uow() uow: UnitOfWork,
    @Param('ref') ref: string,
    @Headers('if-match') ifMatch: string | undefined,
    @Body() body: TaskChanges,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Task> {
    return tagged(reply, await this.editor.update(uow, ref, body, expectedVersion(ifMatch)));
  }

  /** List the statuses that a task can move to. */
  @Get('tasks/:ref/transitions')
  @Needs('tasks.read')
  async transitions(@Uow() uow: UnitOfWork, @Param('ref') ref: string): Promise<Transitions> {
    const task = await uow.tasks.get(taskKey(ref));
    return {
      taskId: task.id,
      ...pick(task, 'publicId', 'typeId', 'typeKey', 'typeVersion', 'status', 'systemStatusCategory'),
      targets: targetsOf(task),
    };
  }

  /** List comments, oldest first. */
  @Get('tasks/:ref/comments')
  @Needs('tasks.read')
  async comments(
    @Uow() uow: UnitOfWork,
    @Param('ref') ref: string,
    @Query() page: Paging,
  ): Promise<Page<Comment>> {
    const { id } = await uow.tasks.get(taskKey(ref));
    return uow.comments.page({ taskId: id }, page, { oldestFirst: true });
  }

  /** Comment on a task. */
  @Post('tasks/:ref/comments')
  @Needs('tasks.write')
  async comment(
    @Uow() uow: UnitOfWork,
    @Param('ref') ref: string,
    @Body() body: NewComment,
  ): Promise<Comment> {
    return addComment(uow, await uow.tasks.lock(taskKey(ref)), body);
  }
}
