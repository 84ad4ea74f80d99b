import { Injectable } from '@nestjs/common';
import { messageOf } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import type { JsonObject } from '../../protocol/common.js';
import type { Task } from '../../protocol/tasks.js';
import { Publisher } from '../../publish/publisher.js';
import { WorkspacePool } from '../../workspace/workspace-pool.js';
import type { Workspace } from '../../workspace/workspace.js';
import type { Lease } from '../session/lease.js';
import { TaskCopies } from './task-copies.js';

/** A stop should not wait for a forge that stalls: the commit is safe here either way. */
const PUSH_MS = 20_000;

/** Saves unfinished work on the task's branch, so that any runner can go on from it. */
@Injectable()
export class WorkInProgress {
  constructor(
    private readonly publisher: Publisher,
    private readonly copies: TaskCopies,
    private readonly pool: WorkspacePool,
    private readonly log: Log,
  ) {}

  /** Pushes only under a live claim. Answers the checkpoint's data, or null; what is not saved stays in the copy. */
  async save(
    { title }: Task,
    workspace: Workspace,
    why: string,
    lease: Lease | null,
  ): Promise<JsonObject | null> {
    let saved: JsonObject | null = null;
    try {
      const evidence = await this.publisher.commit(workspace, { title, wip: why });
      if (evidence.head === null) return null;
      saved = { ...workspace.checkpoint, head: evidence.head, published: false, wip: true };
      if (lease && !lease.signal.aborted) {
        const request = {
          confirm: () => lease.confirm(),
          signal: AbortSignal.any([lease.signal, AbortSignal.timeout(PUSH_MS)]),
        };
        saved = (await this.publisher.push(workspace, evidence, request)).checkpoint;
      }
      this.log.info('Work in progress saved', { commit: evidence.head, published: saved.published });
    } catch (error) {
      this.log.warn('Work in progress stays on this runner', { reason: messageOf(error) });
    }
    return saved;
  }

  /** The same for the copy that a dead process left. */
  async saveInterrupted(task: Task, why: string, lease: Lease | null): Promise<JsonObject | null> {
    try {
      const workspace = await this.copies.acquire(task);
      const saved = workspace.finished ? null : await this.save(task, workspace, why, lease);
      await this.pool.release(workspace, 'kept');
      return saved;
    } catch (error) {
      this.log.warn('The copy of an interrupted run stays as it is', { reason: messageOf(error) });
      return null;
    }
  }
}
