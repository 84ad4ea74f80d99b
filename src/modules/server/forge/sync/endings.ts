import { Injectable } from '@nestjs/common';
import type { PullRequest } from '../../../adapter/api/forge.js';
import { Settings } from '../../../config/settings.js';
import { passWithoutChecks } from '../../review/outside-verdicts.js';
import { Verifier } from '../../review/verifier.js';
import { requestCancel } from '../../runs/control-messages.js';
import { INTERNAL } from '../../store/records.js';
import { addServiceComment } from '../../tasks/comments.js';
import { inStatus, revise } from '../../tasks/lifecycle.js';
import { TaskCommands } from '../../tasks/task-commands.js';
import { isFinished } from '../../tasks/task-state.js';
import { textDigest } from '../issues/issue-tasks.js';
import { isWanted } from '../issues/labelled-issues.js';
import { awaitsForgeMerge, isUndescribed, linked, openAttempt } from '../links.js';
import type { Observation } from './forge-reader.js';
import type { Update } from './update.js';

/** Ends a task as its pull request or its issue has ended. Each change counts once, so a retry by hand stands. */
@Injectable()
export class Endings {
  constructor(
    private readonly commands: TaskCommands,
    private readonly verifier: Verifier,
    private readonly settings: Settings,
  ) {}

  async apply(update: Update, { pullRequest, issue }: Observation): Promise<void> {
    const { task, link } = update;
    // `cpa exec` sees the end of its last pull request only when it is run again, and that run is new work.
    const isRunAgain = task[INTERNAL].reservedFor && (!isFinished(task) || isUndescribed(link));
    if (pullRequest && pullRequest.state !== link.pullRequest?.state && !isRunAgain) {
      if (pullRequest.state === 'merged') await this.merged(update, pullRequest);
      else if (pullRequest.state === 'open') await this.reopened(update);
      // The server itself closes one that has purged commits.
      else if (!link.purged) await this.cancel(update, `${pullRequest.url} was closed.`);
    }
    if (pullRequest) link.pullRequest = linked(pullRequest);
    if (!issue || !link.issue) return;
    const withdrawn = !isWanted(issue, link.issue.label);
    if (withdrawn && !link.issue.withdrawn && pullRequest?.state !== 'merged')
      await this.cancel(update, `${issue.url} ${issue.open ? 'lost its label' : 'was closed'}.`);
    link.issue = { ...link.issue, withdrawn, edited: textDigest(issue) !== link.issue.digest };
  }

  private async merged(update: Update, { url, mergeCommit }: PullRequest): Promise<void> {
    const { uow, task, link } = update;
    if (this.settings.forge.deleteMerged ?? true) link.mergedTip = link.pullRequest?.head ?? null;
    link.describedRunId = link.handIn?.runId ?? null;
    if (task.status === 'done') return;
    const verdict = {
      status: 'passed' as const,
      reason: null,
      evidence: [],
      details: { merged: true, sha: mergeCommit, url },
    };
    if (awaitsForgeMerge(await openAttempt(uow, task))) {
      update.task = await this.verifier.settle(uow, task, verdict);
      return;
    }
    const run = await uow.runs.newest({ taskId: task.id });
    if (run?.status === 'running') await requestCancel(uow, task, run, 'The pull request was merged.');
    await addServiceComment(uow, task, `${url} was merged.`);
    update.task = await passWithoutChecks(uow, task, verdict);
  }

  private async cancel(update: Update, cause: string): Promise<void> {
    const { uow, task } = update;
    if (isFinished(task)) return;
    await addServiceComment(uow, task, `The task is cancelled: ${cause}`);
    update.task = await this.commands.cancel(uow, task.id, {});
  }

  /** The work goes back to review as it is, or to the agent if that was stopped in a run, or had feedback waiting. */
  private async reopened(update: Update): Promise<void> {
    const { uow, task, link } = update;
    if (task.status !== 'cancelled') return;
    const run = await uow.runs.newest({ taskId: task.id });
    uow.emitFor(task, 'task.updated', task, { fields: ['status'] });
    const isHandedIn = run && run.id === link.handIn?.runId && task.verification?.status !== 'failed';
    update.task = await revise(uow, task, inStatus(isHandedIn ? 'in_progress' : 'todo'));
    if (isHandedIn) update.task = await this.verifier.handIn(uow, update.task, run);
  }
}
