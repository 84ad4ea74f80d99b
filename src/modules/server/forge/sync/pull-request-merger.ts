import { Injectable } from '@nestjs/common';
import type { MergeOutcome, MergeRequest, PullRequest } from '../../../adapter/api/forge.js';
import { Settings } from '../../../config/settings.js';
import { Database } from '../../store/database.js';
import { INTERNAL, type StoredTask } from '../../store/records.js';
import { isUnderVerification } from '../../tasks/task-state.js';
import { Branches } from '../branches.js';
import { ForgeJobs } from '../forge-jobs.js';
import type { ForgeSession } from '../forge-session.js';
import { awaitsForgeMerge, changeLink, openAttempt } from '../links.js';
import type { ForgeLink } from '../records.js';
import { inertLine } from '../text/outgoing-text.js';
import { checksFailed } from '../text/pull-request-text.js';

/** A rule can be lifted with no sign on the pull request, so a merge that waits is tried every so many polls. */
const POLLS_BETWEEN_TRIES = 20;
const TITLE_CHARS = 240;

function reasonOf(outcome: MergeOutcome): string {
  if (outcome.status === 'blocked')
    return `The forge does not merge it yet: ${outcome.reason || 'it gives no reason.'}`;
  if (outcome.status === 'queued') return "It is in the forge's merge queue.";
  return outcome.status === 'merged'
    ? 'The forge is merging it.'
    : 'The branch has moved since it was approved.';
}

/** Has the forge merge exactly the approved commit, and deletes the branch afterwards. */
@Injectable()
export class PullRequestMerger {
  constructor(
    private readonly database: Database,
    private readonly jobs: ForgeJobs,
    private readonly branches: Branches,
    private readonly settings: Settings,
  ) {}

  /** Answers whether it is merged. The task is done only once the pull request itself says so. */
  async merge(
    session: ForgeSession,
    task: StoredTask,
    link: ForgeLink,
    pullRequest: PullRequest,
  ): Promise<boolean> {
    const view = this.database.view();
    const attempt = await openAttempt(view, task);
    const commitId = attempt?.[INTERNAL].commitId;
    if (!awaitsForgeMerge(attempt) || !commitId || pullRequest.state !== 'open' || link.purged) return false;
    const commit = String((await view.artifacts.get(commitId)).metadata.commit);
    // The approval overrules the failed checks for which it is a draft. A person's own draft stays one.
    if (pullRequest.draft && checksFailed(await view.runs.get(attempt.triggerRef ?? '')))
      await session.calls.updatePullRequest(pullRequest.number, {
        ...(await session.calls.pullRequest(pullRequest.number)),
        draft: false,
      });
    const outcome = await session.calls.merge(
      pullRequest.number,
      this.requestFor(task, link, pullRequest, commit),
    );

    const tries = link.mergeWait?.attemptId === attempt.id ? link.mergeWait.tries : 0;
    await changeLink(this.database, task.id, {
      mergeWait: { attemptId: attempt.id, reason: reasonOf(outcome), tries: tries + 1 },
    });
    const isMerged = outcome.status === 'merged';
    const delay = Math.min(2 ** tries, POLLS_BETWEEN_TRIES * this.settings.forge.pollSeconds);
    await this.database.transact(async (uow) => {
      await this.jobs.addLater(uow, link.repository, { taskId: task.id }, 'merge', delay);
      if (isMerged && link.mergeWait?.reason !== reasonOf(outcome))
        await this.jobs.add(uow, link.repository, { taskId: task.id });
    });
    return isMerged;
  }

  /**
   * A merge that the forge has been told to make later, by the server or by a person, ends with the attempt that it was
   * meant for. That is done once, so a person can ask for it anew.
   */
  async cancelMerge(
    { calls }: ForgeSession,
    task: StoredTask,
    { mergeWait, mergeCancelledFor }: ForgeLink,
    { number, state }: PullRequest,
  ): Promise<void> {
    const id = task.verification?.id;
    const hasEnded = isUnderVerification(task)
      ? mergeWait && mergeWait.attemptId !== id
      : id !== mergeCancelledFor;
    if (state !== 'open' || !hasEnded) return;
    await calls.cancelMerge?.(number);
    await changeLink(this.database, task.id, {
      mergeWait: null,
      ...(!isUnderVerification(task) && { mergeCancelledFor: id }),
    });
  }

  async deleteBranch(
    { repository }: ForgeSession,
    { id, handIn, pullRequest, mergedTip }: ForgeLink,
  ): Promise<void> {
    if (!mergedTip || !handIn || pullRequest?.state !== 'merged') return;
    await this.branches.deleteMerged(repository, handIn.branch, pullRequest.base, mergedTip);
    await changeLink(this.database, id, { mergedTip: null });
  }

  /** The forge's own message for a squash would quote the agent's commits, with any closing keyword in them. */
  private requestFor(
    task: StoredTask,
    { issue }: ForgeLink,
    { title, url }: PullRequest,
    commit: string,
  ): MergeRequest {
    const method = this.settings.forge.mergeMethod;
    const subject = method === 'merge' ? `Merge ${task.publicId}: ${title}` : title;
    const trailers = [`Task: ${task.publicId}`, `Pull-request: ${url}`, issue && `Issue: ${issue.url}`];
    return {
      commit,
      method,
      title: inertLine(subject.replaceAll('\u200B', ''), TITLE_CHARS),
      message: trailers.filter(Boolean).join('\n'),
    };
  }
}
