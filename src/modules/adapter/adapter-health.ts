import { Injectable, type OnModuleInit } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import pTimeout from 'p-timeout';
import { messageOf } from '../errors/errors.js';
import { policyOf } from '../errors/failure-table.js';
import { Log } from '../logging/log.js';
import type { Readiness } from '../config/readiness.js';
import { Settings } from '../config/settings.js';
import { Redactor } from '../portability/redactor.js';
import type { CheckResult } from './api/adapter.js';
import { Executor } from './executor.js';
import { resetTimeIn } from './reset-time.js';
import type { Failure, TurnResult } from './turn-types.js';

const LONGEST_PAUSE_FACTOR = 30;
/** A monthly cap is the longest limit that a provider has. */
const LATEST_RESET_MS = 32 * 86_400_000;
const CHECK_MS = 10_000;

/** Whether the adapter can take work. A pause ends by itself, and the next turn shows whether its cause has gone. */
@Injectable()
export class AdapterHealth implements OnModuleInit {
  private checked: CheckResult = { ready: true };
  private pause: { readonly failure: Failure; readonly until: number } | null = null;
  private pausesInARow = 0;

  constructor(
    private readonly executor: Executor,
    private readonly settings: Settings,
    private readonly redactor: Redactor,
    private readonly log: Log,
  ) {}

  onModuleInit(): Promise<void> {
    return this.refresh();
  }

  @Interval(30_000)
  async refresh(): Promise<void> {
    const checking = pTimeout(this.executor.check(), { milliseconds: CHECK_MS });
    const checked = await checking.catch((error: unknown) => ({
      ready: false,
      cause: `The adapter's readiness check failed: ${messageOf(error)}`,
    }));
    if (this.checked.ready && !checked.ready)
      this.log.warn('The adapter is not ready', { cause: checked.cause });
    this.checked = checked;
  }

  async record({ status, failure }: Pick<TurnResult, 'status' | 'failure'>): Promise<void> {
    if (failure && !failure.badModel && policyOf(`executor_${failure.kind}`).pausesAdapter)
      this.beginPause(failure, failure.resetsAt ?? (await resetTimeIn(failure.message)));
    else if (status !== 'stopped' && !this.isPaused()) this.pausesInARow = 0;
  }

  readiness(): Readiness {
    const adapter = this.executor.adapter.name;
    if (this.pause && this.isPaused()) {
      const { kind, message } = this.pause.failure;
      const pausedUntil = new Date(this.pause.until).toISOString();
      const cause = `The adapter ${adapter} is paused until ${pausedUntil} (${kind}): ${message}`;
      return { ready: false, cause, details: { adapter, paused: kind, pausedUntil } };
    }
    if (this.checked.ready) return { ready: true, details: { adapter } };
    const cause = this.redactor.text(this.checked.cause ?? `The adapter ${adapter} is not ready.`, 500);
    return { ready: false, cause, details: { adapter } };
  }

  private isPaused(): boolean {
    return Date.now() < (this.pause?.until ?? 0);
  }

  /** Turns that run side by side and fail together count as one. */
  private beginPause(failure: Failure, resetsAt: Date | null): void {
    const now = Date.now();
    const named = resetsAt?.getTime() ?? 0;
    const reset = named > now && named < now + LATEST_RESET_MS ? named : 0;
    let until = reset;
    if (!this.isPaused()) {
      const usual =
        now + this.settings.agent.pause * 1000 * Math.min(2 ** this.pausesInARow, LONGEST_PAUSE_FACTOR);
      // A provider that refuses again after a short wait of its own choosing is not taken at its word.
      if (!reset || this.pausesInARow > 0) until = Math.max(reset, usual);
      this.pausesInARow += 1;
    }
    if (until <= (this.pause?.until ?? 0)) return;
    this.pause = { failure, until };
    const seconds = Math.round((until - now) / 1000);
    this.log.warn('The adapter is paused', { seconds, kind: failure.kind, cause: failure.message });
  }
}
