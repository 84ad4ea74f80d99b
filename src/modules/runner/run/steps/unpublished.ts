import { Injectable } from '@nestjs/common';
import { Log } from '../../../logging/log.js';
import type { JsonObject } from '../../../protocol/common.js';
import type { PushOutcome } from '../../../publish/evidence.js';
import { BackOff } from '../../intake/back-off.js';
import type { OwedCommit } from '../../intake/history.js';
import type { Attempt } from '../attempt.js';
import { HandOver } from '../hand-over.js';
import { RunEnd } from '../run-end.js';

type FailedPush = Extract<PushOutcome, { message: string }>;

/** Ends a run whose work is finished but is not on the forge. The run succeeds; the task is not completed. */
@Injectable()
export class Unpublished {
  constructor(
    private readonly end: RunEnd,
    private readonly backOff: BackOff,
    private readonly handOver: HandOver,
    private readonly log: Log,
  ) {}

  /** Answers why the claim is to be released. */
  async close(attempt: Attempt, push: FailedPush, output: JsonObject): Promise<string> {
    if (push.status !== 'unreachable') return this.block(attempt, push.code, push.message, output);
    const since = attempt.history.owed?.since ?? new Date().toISOString();
    const pushOwed: OwedCommit = { commit: String(output.commit), since };
    if (attempt.history.owed && Date.now() >= this.backOff.owedUntil(since)) {
      const reason = `The push has been owed since ${since}. ${push.message} Retry the task once the forge is back.`;
      return this.block(attempt, 'push_owed_expired', reason, { ...output, pushOwed });
    }
    await this.end.report(attempt, {
      outcome: 'push_owed',
      output: { ...output, pushOwed, reason: push.message },
    });
    this.log.warn('Run succeeded, but its push is owed', { commit: output.commit, reason: push.message });
    return 'push_owed';
  }

  private async block(attempt: Attempt, code: string, reason: string, output: JsonObject): Promise<string> {
    await this.end.report(attempt, {
      outcome: 'blocked',
      output: { ...output, code, reason, blocked: true },
    });
    this.log.warn('The work cannot be published, and the task is blocked', { code, reason });
    await this.handOver.toPerson(
      attempt,
      `The work is committed, but could not be published (${code}): ${reason}`,
    );
    return code;
  }
}
