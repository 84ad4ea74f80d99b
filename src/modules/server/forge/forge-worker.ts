import { Injectable, type OnModuleInit } from '@nestjs/common';
import { type Delivery, OutboxWorker } from '../outbox/outbox-worker.js';
import { FollowedRepositories, type FollowedRepository } from './followed-repositories.js';
import { type ForgeJob, jobKind } from './forge-jobs.js';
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

  private async work(repository: FollowedRepository, job: ForgeJob, { confirm }: Delivery): Promise<void> {
    let taskId = 'taskId' in job ? job.taskId : undefined;
    try {
      await this.sessions.with(repository, confirm, async (session) => {
        if ('issue' in job) taskId = await this.issues.consider(session, job.issue);
        if (taskId) await this.sync.run(session, taskId);
      });
    } catch (error) {
      if (taskId) await this.sync.noteProblem(taskId, error);
      throw error;
    }
  }
}
