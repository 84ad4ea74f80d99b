import { Injectable } from '@nestjs/common';
import { CodedError, hasCode, isDiskFull, messageOf } from '../../../errors/errors.js';
import { Log } from '../../../logging/log.js';
import { ControlPlaneClient } from '../../../control-plane/control-plane-client.js';
import { ControlPlaneError } from '../../../control-plane/errors.js';
import type { JsonObject } from '../../../protocol/common.js';
import { Redactor } from '../../../portability/redactor.js';
import { BackOff } from '../../intake/back-off.js';
import type { Attempt } from '../attempt.js';
import { countsAgainstTask, FAILURE_LIMIT, failureReasonOf, needsPerson } from '../failure-policy.js';
import { HandOver } from '../hand-over.js';
import { handOverComment } from '../report-text.js';
import { RunPosts } from '../run-posts.js';
import { RunStop } from '../run-stop.js';
import { WorkInProgress } from '../work-in-progress.js';
import { Cancellation } from './cancellation.js';

const REASON_CHARS = 2000;
const FAILURE_REASON_CHARS = 500;
const CLOSING_RETRY_SECONDS = 30;

/** Beside every `RunStop`. After any other failure the copy is kept just as it is. */
const SAVES_WORK = ['executor_blocked', 'executor_timeout'];

export interface Cause {
  readonly code: string;
  readonly reason: string;
}

/** Ends a run that did not finish its work. */
@Injectable()
export class HandleFailure {
  constructor(
    private readonly client: ControlPlaneClient,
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
    const error = this.behind(attempt, thrown);
    const cause = this.causeOf(error);
    try {
      attempt.enter('report');
      await this.leaveEvidence(attempt, cause, error instanceof RunStop || SAVES_WORK.includes(cause.code));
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
    const failureReason = this.redactor.text(failureReasonOf(code, reason), FAILURE_REASON_CHARS);
    const isLast = countsAgainstTask(failureReason) && attempt.history.failures + 1 >= FAILURE_LIMIT;
    const blocked = (needsPerson(code) || isLast) && !attempt.lease.signal.aborted;
    const output = { ...more, code, reason, usage: attempt.usage, ...(blocked && { blocked }) };
    this.log.warn(blocked ? 'Run failed, and the task is blocked' : 'Run failed', { code, reason });
    await this.client.runs.fail(attempt.run.id, { failureReason, output }, { retry: CLOSING_RETRY_SECONDS });
    if (blocked) {
      attempt.outcome = 'blocked';
      const streak = needsPerson(code)
        ? ''
        : `\n\nThis was failure ${FAILURE_LIMIT} in a row. Retry the task once the cause is mended.`;
      await this.handOver.toPerson(attempt, handOverComment(code, reason) + streak);
    }
    return code;
  }

  /** A stop surfaces as whatever the interrupted step threw. */
  private behind({ lease, signal, step }: Attempt, error: unknown): unknown {
    const refusal = RunStop.fromRefusal(error);
    if (refusal) lease.lose(refusal);
    if (lease.signal.aborted) return lease.signal.reason;
    if (hasCode(error, 'task_cancelled')) return new RunStop('cancel_requested');
    const heedsStops = step !== 'commit' && step !== 'publish' && step !== 'report';
    return signal.aborted && heedsStops ? signal.reason : error;
  }

  private causeOf(error: unknown): Cause {
    const reason = this.redactor.text(messageOf(error), REASON_CHARS);
    if (isDiskFull(error)) return { code: 'disk_full', reason };
    if (error instanceof ControlPlaneError && (error.transient || error.status >= 500)) {
      return { code: 'control_plane_unavailable', reason };
    }
    if (error instanceof CodedError) return { code: error.code as string, reason };
    this.log.error('A run met an unexpected error', { err: error });
    return { code: 'internal_error', reason };
  }

  private async leaveEvidence(attempt: Attempt, { code }: Cause, saveWork: boolean): Promise<void> {
    const { task, workspace, lease } = attempt;
    const saved = workspace && saveWork ? await this.workInProgress.save(task, workspace, code, lease) : null;
    await Promise.all(attempt.pending);
    if (saved)
      await this.posts.optional(attempt, 'checkpoint', this.posts.workspaceCheckpoint(attempt, saved));
    else await this.posts.optional(attempt, 'heartbeat', lease.confirm());
    if (!lease.signal.aborted) await this.posts.turnArtifacts(attempt);
  }
}
