import { Injectable } from '@nestjs/common';
import { hasCode, messageOf } from '../../../errors/errors.js';
import { FAILURE_LIMIT, policyOf } from '../../../errors/failure-table.js';
import { Log } from '../../../logging/log.js';
import type { JsonObject } from '../../../protocol/common.js';
import { Redactor } from '../../../portability/redactor.js';
import { handOverComment } from '../../../protocol/daemon-comments.js';
import { BackOff } from '../../intake/back-off.js';
import type { Attempt } from '../attempt.js';
import { type Cause, errorBehind, failureCodeOf } from '../failure-cause.js';
import { HandOver } from '../hand-over.js';
import { RunEnd } from '../run-end.js';
import { RunPosts } from '../run-posts.js';
import { WorkInProgress } from '../work-in-progress.js';
import { Cancellation } from './cancellation.js';

const REASON_CHARS = 2000;
const FAILURE_REASON_CHARS = 500;

/** Ends a run that did not finish its work. */
@Injectable()
export class HandleFailure {
  constructor(
    private readonly end: RunEnd,
    private readonly posts: RunPosts,
    private readonly workInProgress: WorkInProgress,
    private readonly cancellation: Cancellation,
    private readonly handOver: HandOver,
    private readonly backOff: BackOff,
    private readonly redactor: Redactor,
    private readonly log: Log,
  ) {}

  /** Never rejects. Answers why the claim is to be released. */
  async close(attempt: Attempt, thrown: unknown): Promise<string> {
    const error = errorBehind(attempt, thrown);
    const cause = { code: failureCodeOf(error), reason: this.redactor.text(messageOf(error), REASON_CHARS) };
    if (cause.code === 'internal_error') this.log.error('A run met an unexpected error', { err: error });
    try {
      attempt.enter('report');
      await this.leaveEvidence(attempt, cause);
      const isCancel = cause.code === 'cancel_requested' || cause.code === 'drained';
      await (isCancel ? this.cancellation.close(attempt, cause.code) : this.fail(attempt, cause));
    } catch (failure) {
      const hasEnded = hasCode(failure, 'run_not_active');
      if (!hasEnded) this.backOff.postpone(attempt.task.id);
      const fields = { code: cause.code, reason: messageOf(failure) };
      this.log.warn(
        hasEnded ? 'The Control Plane has ended the run' : 'The end of the run could not be reported',
        fields,
      );
    }
    return cause.code;
  }

  /** Fails the run, and hands the task to a person when another attempt is not worth making. */
  async fail(attempt: Attempt, { code, reason }: Cause, more: JsonObject = {}): Promise<string> {
    const { counts, blocks, bare } = policyOf(code);
    const failureReason = this.redactor.text(bare ? code : `${code}: ${reason}`, FAILURE_REASON_CHARS);
    const isLast = counts && attempt.history.failures + 1 >= FAILURE_LIMIT;
    const blocked = (blocks || isLast) && !attempt.lease.signal.aborted;
    const output = { ...more, code, reason, ...(blocked && { blocked }) };
    this.log.warn(blocked ? 'Run failed, and the task is blocked' : 'Run failed', { code, reason });
    await this.end.report(attempt, { outcome: blocked ? 'blocked' : 'failed', failureReason, output });
    if (blocked) {
      const streak = blocks
        ? ''
        : `\n\nThis was failure ${FAILURE_LIMIT} in a row. Retry the task once the cause is mended.`;
      await this.handOver.toPerson(attempt, handOverComment(code, reason) + streak);
    }
    return code;
  }

  private async leaveEvidence(attempt: Attempt, { code }: Cause): Promise<void> {
    const { task, workspace, lease } = attempt;
    const saved =
      workspace && policyOf(code).savesWork
        ? await this.workInProgress.save(task, workspace, code, lease)
        : null;
    await Promise.all(attempt.pending);
    if (saved)
      await this.posts.optional(attempt, 'checkpoint', this.posts.workspaceCheckpoint(attempt, saved));
    else await this.posts.optional(attempt, 'heartbeat', lease.confirm());
    if (!lease.signal.aborted) await this.posts.turnArtifacts(attempt);
  }
}
