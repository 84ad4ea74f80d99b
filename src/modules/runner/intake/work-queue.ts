import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Profile } from '../../config/profile.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { pages } from '../../control-plane/paging.js';
import type { AvailableWorkQuery, Task } from '../../protocol/tasks.js';
import { RunnerPool } from '../runner-pool.js';

/** The first page nearly always holds a task to take. Further ones are read only to get past those that wait. */
const FIRST_PAGE = 25;
const FURTHER_PAGES = 200;
const MOST_TYPE_KEYS = 50;
const CONTENDED_MS = 30_000;
const REFUSED_MS = 60_000;

/** The tasks that fit this runner's filter, in the order in which to try them. */
@Injectable()
export class WorkQueue {
  private contendedUntil = 0;
  /** The version at which each was refused. */
  private readonly refused = new LRUCache<string, number>({ max: 20_000, ttl: REFUSED_MS });

  constructor(
    private readonly client: ControlPlaneClient,
    private readonly profile: Profile,
    private readonly pool: RunnerPool,
  ) {}

  async *candidates(signal: AbortSignal): AsyncGenerator<Task> {
    const query = this.query();
    const offered = pages((cursor) =>
      this.client.tasks.available(
        { ...query, cursor, limit: cursor ? FURTHER_PAGES : FIRST_PAGE },
        { signal, retry: false },
      ),
    );
    for await (const page of offered) yield* this.inOrder(page.filter((task) => this.fits(task)));
  }

  /** Runners that all want the oldest task only get in each other's way, so for a while the order is left to chance. */
  noteLostRace(): void {
    this.contendedUntil = Date.now() + CONTENDED_MS;
  }

  /** Runners that share a key are offered each other's tasks, and should not ask for them at each look. */
  noteNotEligible({ id, version }: Task): void {
    this.refused.set(id, version);
  }

  private query(): AvailableWorkQuery {
    const { onlyAssigned, workspaceId, projectId, includeSubprojects, taskTypes } = this.profile.work;
    return {
      includeDescendants: true,
      ...(onlyAssigned && { assignedToMe: true }),
      ...(workspaceId && { workspaceId }),
      ...(projectId && { projectId, includeSubprojects }),
      ...(taskTypes.length > 0 && taskTypes.length <= MOST_TYPE_KEYS && { typeKey: taskTypes }),
    };
  }

  private fits({ id, version, systemStatusCategory, typeKey }: Task): boolean {
    if (this.refused.get(id) === version) return false;
    const { taskTypes } = this.profile.work;
    return systemStatusCategory !== 'blocked' && (taskTypes.length === 0 || taskTypes.includes(typeKey));
  }

  /** The server's priorities are kept. Within one, tasks whose copy is here go first. */
  private inOrder(tasks: readonly Task[]): Task[] {
    const priorities = [...new Set(tasks.map(({ priority }) => priority))];
    const contended = Date.now() < this.contendedUntil;
    const ranked = tasks.map((task, index) => ({
      task,
      priority: priorities.indexOf(task.priority),
      away: Number(!(task.claimEpoch > 0 && this.pool.has(task.publicId))),
      place: contended ? Math.random() : index,
    }));
    return ranked
      .sort((a, b) => a.priority - b.priority || a.away - b.away || a.place - b.place)
      .map(({ task }) => task);
  }
}
