import { Body, Controller, Headers, Param, Query, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { Page } from '../../protocol/common.js';
import type { Comment, CommentBody, Task, Transitions } from '../../protocol/tasks.js';
import { ApiError, conflict } from '../http/api-error.js';
import { Name, Optional, Uuid } from '../http/fields.js';
import { pick } from '../http/json.js';
import { InUnitOfWork, Route } from '../http/route.js';
import { BodyShape, Paging } from '../http/shapes.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { addComment } from './comments.js';
import { targetsOf, taskKey } from './lifecycle.js';
import { NewTask, QueueFilter, TaskChanges, TaskFilter } from './task-bodies.js';
import { TaskEditor } from './task-editor.js';
import { availableWork, listTasks } from './task-lists.js';

class NewComment extends BodyShape implements CommentBody {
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

@Controller()
export class TasksController {
  constructor(private readonly editor: TaskEditor) {}

  @Route('GET /api/v1/work/available', { needs: 'tasks.read', summary: 'List the tasks that can be claimed' })
  available(@InUnitOfWork() work: UnitOfWork, @Query() filter: QueueFilter): Promise<Page<Task>> {
    return availableWork(work, filter);
  }

  @Route('GET /api/v1/tasks', { needs: 'tasks.read', summary: 'List tasks, newest first' })
  list(@InUnitOfWork() work: UnitOfWork, @Query() filter: TaskFilter): Promise<Page<Task>> {
    return listTasks(work, filter);
  }

  @Route('POST /api/v1/tasks', { needs: 'tasks.write', status: 201, summary: 'Create a task' })
  create(@InUnitOfWork() work: UnitOfWork, @Body() body: NewTask): Promise<Task> {
    return this.editor.create(work, body);
  }

  @Route('GET /api/v1/tasks/{ref}', { needs: 'tasks.read', summary: 'Read a task' })
  async get(
    @InUnitOfWork() work: UnitOfWork,
    @Param('ref') ref: string,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Task> {
    return tagged(reply, await work.tasks.get(taskKey(ref)));
  }

  @Route('PATCH /api/v1/tasks/{ref}', { needs: 'tasks.write', summary: 'Edit a task' })
  async update(
    @InUnitOfWork() work: UnitOfWork,
    @Param('ref') ref: string,
    @Headers('if-match') ifMatch: string | undefined,
    @Body() body: TaskChanges,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Task> {
    const version = expectedVersion(ifMatch);
    const task = await work.tasks.lock(taskKey(ref));
    if (task.version !== version) {
      throw conflict('version_conflict', `${task.publicId} has changed. Read it again.`, {
        currentVersion: task.version,
      });
    }
    return tagged(reply, await this.editor.update(work, task, body));
  }

  @Route('GET /api/v1/tasks/{ref}/transitions', {
    needs: 'tasks.read',
    summary: 'List the statuses that a task can move to',
  })
  async transitions(@InUnitOfWork() work: UnitOfWork, @Param('ref') ref: string): Promise<Transitions> {
    const task = await work.tasks.get(taskKey(ref));
    return {
      taskId: task.id,
      ...pick(task, 'publicId', 'typeId', 'typeKey', 'typeVersion', 'status', 'systemStatusCategory'),
      targets: targetsOf(task),
    };
  }

  @Route('GET /api/v1/tasks/{ref}/comments', { needs: 'tasks.read', summary: 'List comments, oldest first' })
  async comments(
    @InUnitOfWork() work: UnitOfWork,
    @Param('ref') ref: string,
    @Query() page: Paging,
  ): Promise<Page<Comment>> {
    const { id } = await work.tasks.get(taskKey(ref));
    return work.comments.page({ taskId: id }, page, { oldestFirst: true });
  }

  @Route('POST /api/v1/tasks/{ref}/comments', {
    needs: 'tasks.write',
    status: 201,
    summary: 'Comment on a task',
  })
  async comment(
    @InUnitOfWork() work: UnitOfWork,
    @Param('ref') ref: string,
    @Body() body: NewComment,
  ): Promise<Comment> {
    return addComment(work, await work.tasks.lock(taskKey(ref)), body);
  }
}
