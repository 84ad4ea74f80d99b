import { acceptedAsComment } from '../comment-text.js';
import type { ApiCaller, CallOptions } from '../http/api-caller.js';
import { path } from '../http/encoding.js';
import type { Verification } from '../../protocol/approvals.js';
import type { Page, PageQuery } from '../../protocol/common.js';
import type { WorkContext, WorkContextBody } from '../../protocol/context.js';
import type {
  AvailableWorkQuery,
  Comment,
  CommentBody,
  CreateTaskBody,
  Task,
  TaskQuery,
  Transitions,
  UpdateTaskBody,
} from '../../protocol/tasks.js';

const LONGEST_COMMENT = 10_000;

export class TasksApi {
  constructor(private readonly api: ApiCaller) {}

  /** Advisory. It includes tasks of the categories `blocked` and `backlog`. */
  async available(query: AvailableWorkQuery = {}, options?: CallOptions): Promise<Page<Task>> {
    return this.api.get('/work/available', query, options);
  }

  async list(query: TaskQuery = {}, options?: CallOptions): Promise<Page<Task>> {
    return this.api.get('/tasks', query, options);
  }

  async get(task: string, options?: CallOptions): Promise<Task> {
    return this.api.get(path`/tasks/${task}`, {}, options);
  }

  async create(body: CreateTaskBody, options?: CallOptions): Promise<Task> {
    return this.api.post('/tasks', body, options);
  }

  /** `version` is the one last read. Claiming and releasing both raise it. */
  async update(task: string, version: number, body: UpdateTaskBody, options?: CallOptions): Promise<Task> {
    return this.api.write(
      {
        ...options,
        method: 'PATCH',
        path: path`/api/v1/tasks/${task}`,
        headers: { 'if-match': `"task-${version}"` },
      },
      body,
    );
  }

  async transitions(task: string, options?: CallOptions): Promise<Transitions> {
    return this.api.get(path`/tasks/${task}/transitions`, {}, options);
  }

  /** Newest first. */
  async verifications(
    task: string,
    query: PageQuery = {},
    options?: CallOptions,
  ): Promise<Page<Verification>> {
    return this.api.get(path`/tasks/${task}/verifications`, query, options);
  }

  /** Oldest first. */
  async comments(task: string, query: PageQuery = {}, options?: CallOptions): Promise<Page<Comment>> {
    return this.api.get(path`/tasks/${task}/comments`, query, options);
  }

  async comment(task: string, body: CommentBody, options?: CallOptions): Promise<Comment> {
    const safe = this.api.connection.guard.portable(body, { body: LONGEST_COMMENT });
    const text = acceptedAsComment(safe.body).slice(0, LONGEST_COMMENT);
    return this.api.post(path`/tasks/${task}/comments`, { ...safe, body: text }, options);
  }

  /** A person's comment, which arrives as it was written or is refused. */
  async remark(task: string, body: string, options?: CallOptions): Promise<Comment> {
    return this.api.post(path`/tasks/${task}/comments`, { body }, options);
  }

  /** Instructions and recalled memory. */
  async context(body: WorkContextBody, options?: CallOptions): Promise<WorkContext> {
    return this.api.ping('/context', this.api.connection.guard.portable(body, { query: 2000 }), options);
  }
}
