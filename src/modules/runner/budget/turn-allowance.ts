import { addUsage, type MeteredUsage, tokensOf } from '../../adapter/trace/usage.js';
import type { Allowance } from '../../adapter/turn-types.js';
import { RunFailure } from '../../errors/failure-table.js';
import {
  type Caps,
  type DayBudget,
  dollars,
  noPrice,
  reaches,
  type Spend,
  spentDay,
} from '../../protocol/budgets.js';
import type { DayLedger } from './day-ledger.js';

export interface Terms {
  readonly publicId: string;
  readonly runId: string;
  readonly caps: Caps;
  readonly earlierRuns: Spend;
  /** Of this run. */
  readonly earlierTurns: MeteredUsage;
}

/** Holds one turn to its task's caps and to the day's, and keeps the day's count up to date as the turn spends. */
export class TurnAllowance implements Allowance {
  private readonly stopping = new AbortController();
  private used: MeteredUsage = {};
  /** The turn's dollars that the ledger's day includes. */
  private reportedUsd = 0;
  private reporting = Promise.resolve();
  private isReportQueued = false;
  private isClosed = false;

  constructor(
    private readonly terms: Terms,
    private readonly ledger: DayLedger,
  ) {}

  /** Aborts, with a `RunFailure`, when the turn is to stop. */
  get signal(): AbortSignal {
    return this.stopping.signal;
  }

  assertLeft(): void {
    const failure = this.objection({});
    if (failure) throw failure;
  }

  usdLeft(used: MeteredUsage): number | null {
    const { capUsd, spentUsd } = this.dayWith(used);
    const ofTask = (this.terms.caps.usd ?? Infinity) - this.taskWith(used).usd;
    const left = Math.min(ofTask, (capUsd ?? Infinity) - spentUsd);
    return left === Infinity ? null : Math.max(left, 0);
  }

  /** Reports go one at a time, and each carries the newest figures. */
  note(used: MeteredUsage): void {
    if (this.isClosed) return;
    this.used = used;
    if (this.isReportQueued) return;
    this.isReportQueued = true;
    this.reporting = this.reporting.then(() => this.report());
  }

  async check(used: MeteredUsage, unpricedModel?: string): Promise<string | null> {
    if (this.ledger.day.capUsd !== null) {
      // The answer says what the other runs have spent meanwhile.
      this.note(used);
      await this.reporting;
    }
    const failure = this.objection(used) ?? this.priceObjection(unpricedModel);
    if (failure && !this.isClosed) this.stopping.abort(failure);
    return failure?.message ?? null;
  }

  /** Resolves when no report is under way that could overwrite the run's last figures. */
  close({ durationMs: _, ...used }: MeteredUsage & { durationMs?: number }): Promise<void> {
    if (used.costUsd !== this.used.costUsd) this.note(used);
    this.isClosed = true;
    return this.reporting;
  }

  private async report(): Promise<void> {
    this.isReportQueued = false;
    const { used, terms } = this;
    if (await this.ledger.report(terms.runId, addUsage(terms.earlierTurns, used)))
      this.reportedUsd = used.costUsd ?? 0;
  }

  private taskWith(used: MeteredUsage): { usd: number; tokens: number } {
    const { earlierRuns, earlierTurns } = this.terms;
    const run = addUsage(earlierTurns, used);
    const usd = Number((earlierRuns.usd + (run.costUsd ?? 0)).toFixed(8));
    return { usd, tokens: earlierRuns.tokens + tokensOf(run) };
  }

  private dayWith({ costUsd = 0 }: MeteredUsage): DayBudget {
    const { day } = this.ledger;
    return { ...day, spentUsd: day.spentUsd + Math.max(costUsd - this.reportedUsd, 0) };
  }

  private objection(used: MeteredUsage): RunFailure | null {
    const { caps, publicId } = this.terms;
    const { usd, tokens } = this.taskWith(used);
    const spent = (amount: string, cap: string, flag: string): RunFailure =>
      new RunFailure(
        'budget_spent',
        `The task has spent ${amount} of its budget of ${cap}. Its work is saved. To go on, raise the cap: cpa task retry ${publicId} --budget ${flag}`,
      );
    if (reaches(usd, caps.usd)) return spent(dollars(usd), dollars(caps.usd ?? 0), '<dollars>');
    if (reaches(tokens, caps.tokens)) return spent(`${tokens}`, `${caps.tokens} tokens`, '<count>tokens');
    const day = spentDay(this.dayWith(used));
    return day ? new RunFailure('day_budget_spent', day) : null;
  }

  private priceObjection(model: string | undefined): RunFailure | null {
    const { caps } = this.terms;
    const needsPrice = caps.tokens === null && (caps.usd ?? this.ledger.day.capUsd) !== null;
    return model && needsPrice ? new RunFailure('budget_unusable', noPrice(model)) : null;
  }
}
