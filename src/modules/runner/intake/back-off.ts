import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Settings } from '../../config/settings.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { Claim } from '../../protocol/claims.js';
import type { Task } from '../../protocol/tasks.js';
import { RunnerPool } from '../runner-pool.js';
import { type History, readHistory } from './history.js';

const TASKS_REMEMBERED = 20_000;
const RUNS_READ = 50;

/** How long after a run's end its own release may still change the task. */
const SETTLING_MS = 2000;
/** A server may stamp a claim and its task apart. */
const STAMP_SLACK_MS = 20;

/** Decides when a task that has been tried before may be tried again. */
@Injectable()
export class BackOff {
  private readonly histories = new LRUCache<string, { version: number; history: History }>({
    max: TASKS_REMEMBERED,
  });
  private readonly releasedAt = new LRUCache<string, number>({ max: TASKS_REMEMBERED });
  private readonly postponed = new LRUCache<string, number>({ max: TASKS_REMEMBERED });

  constructor(
    private readonly client: ControlPlaneClient,
    private readonly settings: Settings,
    private readonly pool: RunnerPool,
  ) {}

  /** Each claim and each release raises a task's version, so one version has one history. */
  async historyOf({ id, version, claimEpoch }: Task): Promise<History> {
    if (claimEpoch === 0) return readHistory([]);
    const known = this.histories.get(id);
    if (known?.version === version) return known.history;
    const { items } = await this.client.runs.list({ taskId: id, limit: RUNS_READ }, { retry: false });
    const history = readHistory(items);
    this.histories.set(id, { version, history });
    return history;
  }

  /** In milliseconds since 1970. */
  dueAt(task: Task, history: History): number {
    return Math.max(this.postponed.get(task.id) ?? 0, this.dueByHistory(task, history));
  }

  /** When a push that is owed since then may be owed no longer. */
  owedUntil(since: string): number {
    return Date.parse(since) + this.settings.runner.owedPushWindow * 1000;
  }

  /** Whether the commit that the task waits for lies on another runner's disk. */
  isOwedElsewhere({ publicId }: Task, { owed }: History): boolean {
    return owed !== null && !this.pool.holdsWork(publicId, owed.commit);
  }

  /** For a setback that left no run on the server. */
  postpone(
    taskId: string,
    seconds = Math.max(this.settings.runner.backoff, this.settings.runner.poll),
  ): void {
    this.postponed.set(taskId, Date.now() + seconds * 1000);
  }

  noteRelease({ id, releasedAt }: Claim): void {
    if (releasedAt) this.releasedAt.set(id, Date.parse(releasedAt) + STAMP_SLACK_MS);
  }

  private dueByHistory(task: Task, history: History): number {
    const { last, pause, owed } = history;
    const deadline = owed ? this.owedUntil(owed.since) : Infinity;
    if (this.isOwedElsewhere(task, history)) return deadline;
    if (!last?.finishedAt || pause === 0) return 0;
    const endedAt = Date.parse(last.finishedAt);
    // A person who retries or edits the task does not want to wait.
    if (Date.parse(task.updatedAt) > (this.releasedAt.get(last.claimId) ?? endedAt + SETTLING_MS)) return 0;
    const due = endedAt + pause * this.settings.runner.backoff * 1000;
    return endedAt < deadline ? Math.min(due, deadline) : due;
  }
}
