import { Injectable } from '@nestjs/common';
import { Settings } from '../../../config/settings.js';
import { messageOf } from '../../../errors/errors.js';
import { Log } from '../../../logging/log.js';
import { Redactor } from '../../../portability/redactor.js';
import { Database } from '../../store/database.js';
import type { UnitOfWork } from '../../store/unit-of-work.js';
import type { FollowedRepository } from '../followed-repositories.js';
import { type ForgeJob, ForgeJobs } from '../forge-jobs.js';
import { ForgeSessions } from '../forge-session.js';
import { numbered } from '../links.js';
import type { ForgeCursor, ForgeLink } from '../records.js';
import { ChangeFinder, type Changes } from './change-finder.js';
import { planPoll, type PollPlan } from './poll-plan.js';

const PROBLEM_CHARS = 1000;

/** One look at one repository. What it finds becomes jobs, in the transaction that moves its cursor. */
@Injectable()
export class RepositoryPoll {
  constructor(
    private readonly database: Database,
    private readonly sessions: ForgeSessions,
    private readonly finder: ChangeFinder,
    private readonly jobs: ForgeJobs,
    private readonly settings: Settings,
    private readonly redactor: Redactor,
    private readonly log: Log,
  ) {}

  async run(
    repository: FollowedRepository,
    cursor: ForgeCursor,
    confirm: () => Promise<void>,
  ): Promise<void> {
    const { forgeLinks, now } = this.database.view();
    const { pollSeconds, pullRequests, issueLabel } = this.settings.forge;
    const links = await forgeLinks.all({ activeIn: repository.key }, { oldestFirst: true });
    const round = cursor.round + 1;
    const plan = planPoll(links, { round, now, pollSeconds, woken: cursor.wokenAt !== null });
    let changes: Changes | undefined;
    let problem: string | null = null;
    try {
      if (pullRequests || issueLabel || links.length > 0)
        changes = await this.sessions.with(repository, confirm, (session) =>
          this.finder.find(session, cursor, links, plan),
        );
    } catch (error) {
      problem = this.redactor.text(messageOf(error), PROBLEM_CHARS);
    }
    await confirm();
    await this.database.transact(async (uow) => {
      if (changes) await this.queue(uow, repository.key, changes, plan);
      if (cursor.problem && !problem) await this.jobs.retryNow(uow, repository.key);
      const stored = await uow.forgeCursors.lock(cursor.id);
      const wokenAt = stored.wokenAt === cursor.wokenAt ? null : stored.wokenAt;
      await uow.forgeCursors.update(stored, { ...changes?.cursor, round, polledAt: now, wokenAt, problem });
    });
    if (problem && !cursor.problem)
      this.log.warn('The forge cannot be read', { repository: repository.url, cause: problem });
    if (cursor.problem && !problem) this.log.info('The forge answers again', { repository: repository.url });
  }

  private async queue(uow: UnitOfWork, repository: string, changes: Changes, plan: PollPlan): Promise<void> {
    // Tasks are locked before any row of the outbox, as everywhere.
    for (const link of plan.ci.toSorted((one, other) => one.id.localeCompare(other.id)))
      await noteCiRead(uow, link);
    const changed: ForgeJob[] = changes.issues.map((issue) => ({ issue }));
    for (const number of changes.pullRequests) {
      const link = await uow.forgeLinks.newest({ pullRequestKey: numbered(repository, number) });
      if (link) changed.push({ taskId: link.id });
    }
    for (const job of changed) {
      await this.jobs.add(uow, repository, job);
      // A second change may leave the time as it is: forges count in seconds, and GitLab moves it once a minute.
      await this.jobs.addLater(
        uow,
        repository,
        job,
        'again',
        2 * Math.min(this.settings.forge.pollSeconds, 30) + 1,
      );
    }
    for (const { id } of [...changes.tasks, ...plan.tasks])
      await this.jobs.add(uow, repository, { taskId: id });
  }
}

async function noteCiRead(uow: UnitOfWork, { id }: ForgeLink): Promise<void> {
  await uow.tasks.lock(id);
  const link = await uow.forgeLinks.get(id);
  if (link.ci) await uow.forgeLinks.update(link, { ci: { ...link.ci, readAt: uow.now } });
}
