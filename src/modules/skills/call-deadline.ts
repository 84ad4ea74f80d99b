import { type SkillCall, SkillFailure } from '../adapter/api/skill-protocol.js';
import type { ApprovedChecks } from '../protocol/merge-checks.js';

/** What the built-in merge is given beyond a plugin's call. */
export interface MergeCall extends SkillCall {
  readonly checks?: { readonly approved: ApprovedChecks; readonly deadline: CallDeadline };
}

/** The time limit of one skill call. It stands still during work that has a limit of its own. */
export class CallDeadline {
  private readonly limit = new AbortController();
  private timer: NodeJS.Timeout | undefined;
  private paused = false;
  private interrupted = false;
  private leftMs: number;
  private since = 0;

  constructor(private readonly seconds: number) {
    this.leftMs = seconds * 1000;
    this.start();
  }

  get signal(): AbortSignal {
    return this.limit.signal;
  }

  async apart<Result>(work: () => Promise<Result>): Promise<Result> {
    this.clear();
    this.leftMs -= performance.now() - this.since;
    this.paused = true;
    try {
      if (this.interrupted) this.interrupt();
      this.signal.throwIfAborted();
      return await work();
    } finally {
      this.paused = false;
      if (!this.signal.aborted) this.start();
    }
  }

  /** Ends the call as soon as it is in such work, which may take longer than a runner that must stop can wait. */
  interrupt(): void {
    this.interrupted = true;
    if (this.paused)
      this.abort(new SkillFailure('interrupted', 'The runner was stopped.', { retryable: true }));
  }

  abort(reason?: unknown): void {
    this.limit.abort(reason);
  }

  clear(): void {
    clearTimeout(this.timer);
  }

  private start(): void {
    const timeout = new SkillFailure('timeout', `The skill took more than ${this.seconds} s.`, {
      retryable: true,
    });
    this.since = performance.now();
    this.timer = setTimeout(() => this.abort(timeout), Math.max(0, this.leftMs));
  }
}
