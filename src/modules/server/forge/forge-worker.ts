import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type Delivery, OutboxWorker } from '../outbox/outbox-worker.js';
import { Database } from '../store/database.js';
import { FollowedRepositories, type FollowedRepository } from './followed-repositories.js';
import { type ForgeJob, ForgeJobs, jobKind, keyOf } from './forge-jobs.js';
import { ForgeSessions } from './forge-session.js';
import { LabelledIssues } from './issues/labelled-issues.js';
import { TaskSync } from './sync/task-sync.js';

/** Does the outbox's jobs for each followed repository. They take turns, so no two write to one forge at once. */
@Injectable()
export class ForgeWorker implements OnModuleInit {
  constructor(
    private readonly repositories: FollowedRepositories,
    private readonly outbox: OutboxWorker,
    private readonly sessions: ForgeSessions,
    private readonly issues: LabelledIssues,
    private readonly sync: TaskSync,
    private readonly jobs: ForgeJobs,
    private readonly database: Database,
  ) {}

  async onModuleInit(): Promise<void> {
    this.repositories.changes.on('added', (added) =>
      this.outbox.handle<ForgeJob>(jobKind(added.key), (job, delivery) => {
        const current = this.repositories.all().find(({ key }) => key === added.key);
        return this.work(current ?? added, job, delivery);
      }),
    );
    await this.repositories.refresh();
  }

  /** Whatever calls for a look at a task joins that task's one job, so a busy task is not read many times over. */
  private async work(
    repository: FollowedRepository,
    job: ForgeJob,
    { key, confirm }: Delivery,
  ): Promise<void> {
    const queue = (next: ForgeJob): Promise<void> =>
      this.database.transact((uow) => this.jobs.add(uow, repository.key, next));
    if (key !== keyOf(job)) return queue(job);
    if ('issue' in job) {
      const taskId = await this.sessions.with(repository, confirm, (session) =>
        this.issues.consider(session, job.issue),
      );
      return taskId ? queue({ taskId }) : undefined;
    }
    try {
      await this.sessions.with(repository, confirm, (session) => this.sync.run(session, job.taskId));
    } catch (error) {
      await this.sync.noteProblem(job.taskId, error);
      throw error;
    }
  }
}
