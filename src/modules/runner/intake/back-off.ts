import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Settings } from '../../config/settings.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { Claim } from '../../protocol/claims.js';
import type { Run } from '../../protocol/runs.js';
import type { TaskType } from '../../protocol/task-types.js';
import type { Task } from '../../protocol/tasks.js';
import { RunnerPool } from '../runner-pool.js';
import { type History, readHistory, wentToPerson } from './history.js';

const TASKS_REMEMBERED = 20_000;
const RUNS_READ = 50;

/** How long after a run's end its own release may still change the task. */
const SETTLING_MS = 2000;
/** A server may stamp a claim and its task apart. */
const STAMP_SLACK_MS = 20;

/** Decides when a task that has been tried before may be tried again. */
@Injectable()
export class BackOff {
  private readonly histories = new LRUCache<
    string,
    { version: number; firstVersion: number; history: History }
  >({
    max: TASKS_REMEMBERED,
  });
  private readonly releasedAt = new LRUCache<string, number>({ max: TASKS_REMEMBERED });
  /** Runs whose task was to go to a person, and is still in the queue. */
  private readonly notBlocked = new LRUCache<string, true>({ max: TASKS_REMEMBERED });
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
    const isSameRun = known?.history.last?.id === history.last?.id;
    this.histories.set(id, {
      version,
      history,
      firstVersion: known && isSameRun ? known.firstVersion : version,
    });
    return history;
  }

  /** In milliseconds since 1970. */
  dueAt(task: Task, type: TaskType, history: History): number {
    const start = Date.parse(task.startDate ?? '') || 0;
    return Math.max(start, this.postponed.get(task.id) ?? 0, this.dueByHistory(task, type, history));
  }

  /** When a push that is owed since then may be owed no longer. */
  owedUntil(since: string): number {
    return Date.parse(since) + this.settings.runner.owedPushWindow * 1000;
  }

  /** Whether the commit that the task waits for lies on another runner's disk. */
  isOwedElsewhere({ publicId }: Task, { owed }: History): boolean {
    return owed !== null && !this.pool.holdsWork(publicId, owed.commit);
  }

  /** For a failure that left no run on the server. */
  postpone(
    taskId: string,
    seconds = Math.max(this.settings.runner.backoff, this.settings.runner.poll),
  ): void {
    this.postponed.set(taskId, Date.now() + seconds * 1000);
  }

  noteRelease({ id, releasedAt }: Claim): void {
    if (releasedAt) this.releasedAt.set(id, Date.parse(releasedAt) + STAMP_SLACK_MS);
  }

  noteNotBlocked(runId: string): void {
    this.notBlocked.set(runId, true);
  }

  private dueByHistory(task: Task, type: TaskType, history: History): number {
    const { last, pause, owed } = history;
    const deadline = owed ? this.owedUntil(owed.since) : Infinity;
    if (this.isOwedElsewhere(task, history)) return deadline;
    if (!last?.finishedAt || pause === 0 || this.wasRetried(task, type, last)) return 0;
    const endedAt = Date.parse(last.finishedAt);
    const due = endedAt + pause * this.settings.runner.backoff * 1000;
    return endedAt < deadline ? Math.min(due, deadline) : due;
  }

  /** A person who retries or edits the task does not want to wait. */
  private wasRetried(task: Task, type: TaskType, last: Run): boolean {
    // Only a person takes a task out of its blocked status, however soon that is.
    const wasHandedOver = wentToPerson(last) || last.failureReason === 'cancel_requested';
    if (wasHandedOver && canBlock(type) && !this.notBlocked.has(last.id)) return true;
    if (task.version > (this.histories.get(task.id)?.firstVersion ?? Infinity)) return true;
    const settledAt = this.releasedAt.get(last.claimId) ?? Date.parse(last.finishedAt ?? '') + SETTLING_MS;
    return Date.parse(task.updatedAt) > settledAt;
  }
}

const canBlock = ({ lifecycleSchema }: TaskType): boolean =>
  lifecycleSchema.statuses.some(({ category }) => category === 'blocked');
