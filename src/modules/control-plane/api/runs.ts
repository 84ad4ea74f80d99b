import type { ApiCaller, CallOptions } from '../http/api-caller.js';
import { path } from '../http/encoding.js';
import type { Page, PageQuery } from '../../protocol/common.js';
import type { RunContext } from '../../protocol/context.js';
import type {
  Action,
  ActionBody,
  CancelBody,
  Checkpoint,
  CheckpointBody,
  FailRunBody,
  FinishActionBody,
  Run,
  RunAndTask,
  RunQuery,
  StartRunBody,
  SucceedRunBody,
} from '../../protocol/runs.js';

export class RunsApi {
  constructor(private readonly api: ApiCaller) {}

  async start(task: string, body: StartRunBody, options?: CallOptions): Promise<Run> {
    return this.api.report(path`/tasks/${task}:start-run`, body, {}, options);
  }

  async get(id: string, options?: CallOptions): Promise<Run> {
    return this.api.get(path`/runs/${id}`, {}, options);
  }

  /** Newest first. */
  async list(query: RunQuery = {}, options?: CallOptions): Promise<Page<Run>> {
    return this.api.get('/runs', query, options);
  }

  async context(id: string, options?: CallOptions): Promise<RunContext> {
    return this.api.get(path`/runs/${id}/context`, {}, options);
  }

  /** Releases the claim, unless `completeTask` is false. */
  async succeed(id: string, body: SucceedRunBody = {}, options?: CallOptions): Promise<RunAndTask> {
    return this.api.report(path`/runs/${id}:succeed`, body, {}, options);
  }

  /** Does not release the claim. */
  async fail(id: string, body: FailRunBody = {}, options?: CallOptions): Promise<Run> {
    return this.api.report(path`/runs/${id}:fail`, body, { failureReason: 2000 }, options);
  }

  /** Does not release the claim. */
  async cancel(id: string, body: CancelBody = {}, options?: CallOptions): Promise<Run> {
    return this.api.report(path`/runs/${id}:cancel`, body, { reason: 500 }, options);
  }

  async requestCancel(id: string, body: CancelBody = {}, options?: CallOptions): Promise<Run> {
    return this.api.post(path`/runs/${id}:request-cancel`, body, options);
  }

  async checkpoint(id: string, body: CheckpointBody, options?: CallOptions): Promise<Checkpoint> {
    return this.api.report(path`/runs/${id}/checkpoints`, body, { kind: 100 }, options);
  }

  /** Oldest first. With no query, the first page has them all. */
  async checkpoints(id: string, query: PageQuery = {}, options?: CallOptions): Promise<Page<Checkpoint>> {
    return this.api.get(path`/runs/${id}/checkpoints`, query, options);
  }

  async action(id: string, body: ActionBody, options?: CallOptions): Promise<Action> {
    return this.api.report(
      path`/runs/${id}/actions`,
      body,
      { action: 200, externalReference: 2000 },
      options,
    );
  }

  async finishAction(
    id: string,
    actionId: string,
    body: FinishActionBody,
    options?: CallOptions,
  ): Promise<Action> {
    return this.api.report(
      path`/runs/${id}/actions/${actionId}:finish`,
      body,
      { externalReference: 2000 },
      options,
    );
  }

  /** Oldest first. With no query, the first page has them all. */
  async actions(id: string, query: PageQuery = {}, options?: CallOptions): Promise<Page<Action>> {
    return this.api.get(path`/runs/${id}/actions`, query, options);
  }
}
