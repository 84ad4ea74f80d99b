import { Injectable } from '@nestjs/common';
import { ifUnreadable } from '../../../adapter/api/forge-helpers.js';
import type { PullRequest, PullRequestContent } from '../../../adapter/api/forge.js';
import { Log } from '../../../logging/log.js';
import { Database } from '../../store/database.js';
import { INTERNAL, type StoredTask } from '../../store/records.js';
import { isFinished } from '../../tasks/task-state.js';
import type { ForgeSession } from '../forge-session.js';
import { awaitsRewrite, changeLink, isUndescribed, linked } from '../links.js';
import type { ForgeLink, HandIn } from '../records.js';
import { inertLine } from '../text/outgoing-text.js';
import { checksFailed, describeWork, taskMarker, withWork } from '../text/pull-request-text.js';

const TITLE_CHARS = 240;

/** Gives a task's newest work its one pull request, and closes one that must not be merged. */
@Injectable()
export class PullRequestWriter {
  constructor(
    private readonly database: Database,
    private readonly log: Log,
  ) {}

  /** After a pull request has ended, only work that a person has asked for since gets another. */
  async open(session: ForgeSession, task: StoredTask, link: ForgeLink): Promise<void> {
    const { handIn } = link;
    if (!handIn || !isUndescribed(link) || link.pullRequest?.state === 'open' || awaitsRewrite(link)) return;
    const found = await this.existing(session, task, link, handIn);
    if (!found && task.status === 'cancelled') {
      await changeLink(this.database, task.id, { describedRunId: handIn.runId });
      return;
    }
    const pullRequest = found ?? (await this.create(session, task, link, handIn));
    // As open, so that the next step takes an end that it has met meanwhile for news.
    const changes = { pullRequest: { ...linked(pullRequest), state: 'open' as const }, ci: null };
    await changeLink(this.database, task.id, { ...changes, ...(!found && { describedRunId: handIn.runId }) });
  }

  /** The title, the base and the text around the server's own part are people's to change. */
  async update(
    session: ForgeSession,
    task: StoredTask,
    link: ForgeLink,
    pullRequest: PullRequest,
  ): Promise<void> {
    const isOpen = pullRequest.state === 'open';
    if (isOpen && task.status === 'cancelled') return this.close(session, task, pullRequest);
    await this.describe(session, task, link, pullRequest);
    // A draft is one click from a merge, and some plans have none.
    if (isOpen && link.purged) await this.close(session, task, pullRequest);
  }

  private async describe(
    session: ForgeSession,
    task: StoredTask,
    link: ForgeLink,
    pullRequest: PullRequest,
  ): Promise<void> {
    const { handIn } = link;
    if (!handIn || !isUndescribed(link)) return;
    if (pullRequest.state !== 'open' && (task[INTERNAL].reservedFor || !isFinished(task)))
      return this.open(session, task, link);
    const content = { ...pullRequest, ...(await this.textOf(task, link, handIn, pullRequest.body)) };
    if (
      pullRequest.state === 'open' &&
      (content.body !== pullRequest.body || content.draft !== pullRequest.draft)
    )
      await session.calls.updatePullRequest(pullRequest.number, content);
    await changeLink(this.database, task.id, { describedRunId: handIn.runId, pullRequest: linked(content) });
  }

  private async close({ calls }: ForgeSession, task: StoredTask, pullRequest: PullRequest): Promise<void> {
    await calls.closePullRequest(pullRequest.number);
    await changeLink(this.database, task.id, {
      pullRequest: linked({ ...pullRequest, state: 'closed' }),
      active: !isFinished(task),
    });
  }

  /** One that was opened before an answer was lost, even if a person has closed or merged it since. */
  private async existing(
    { calls }: ForgeSession,
    task: StoredTask,
    link: ForgeLink,
    { branch }: HandIn,
  ): Promise<PullRequest | null> {
    const found = await calls.findPullRequest(branch);
    if (!found || found.state === 'open') return found;
    return found.number !== link.pullRequest?.number && found.body.includes(taskMarker(task)) ? found : null;
  }

  private async create(
    session: ForgeSession,
    task: StoredTask,
    link: ForgeLink,
    handIn: HandIn,
  ): Promise<PullRequest> {
    const template = await session.calls.pullRequestTemplate().catch(ifUnreadable);
    const text = await this.textOf(task, link, handIn, template ?? '');
    await session.confirm();
    const content = { base: handIn.base, title: inertLine(task.title, TITLE_CHARS), ...text };
    const opened = await session.calls.openPullRequest(handIn.branch, content);
    this.log.info('A pull request is open', { task: task.publicId, url: opened.url });
    return opened;
  }

  private async textOf(
    task: StoredTask,
    link: ForgeLink,
    { runId }: HandIn,
    around: string,
  ): Promise<Pick<PullRequestContent, 'body' | 'draft'>> {
    const uow = this.database.view();
    const run = await uow.runs.get(runId);
    const body = withWork(around, await describeWork(uow, task, link, run));
    return { body, draft: checksFailed(run) || link.purged !== null };
  }
}
