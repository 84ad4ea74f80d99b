import { Injectable } from '@nestjs/common';
import { DAY_MS } from '../../concurrency/timers.js';
import type { Readiness } from '../../config/readiness.js';
import { Settings } from '../../config/settings.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ifNotFound } from '../../control-plane/errors.js';
import { path } from '../../control-plane/http/encoding.js';
import { ownSpendSince } from '../../control-plane/spend.js';
import {
  type Budgets,
  type Caps,
  type DayBudget,
  nextMidnight,
  spendOf,
  spentDay,
} from '../../protocol/budgets.js';

/** How long it is believed that the server has no caps, or that this runner's runs were all read. */
const FRESH_MS = 30_000;
/** A request to the model may be waiting for the report. */
const REPORT_MS = 3000;

function lower(a: number | null, b: number | null = null): number | null {
  return a === null || b === null ? (a ?? b) : Math.min(a, b);
}

/**
 * The caps, of which the lower of this runner's and the server's holds, and what the day has cost. The built-in
 * server counts all its runners; on any other, the day is that of this runner's principal.
 */
@Injectable()
export class DayLedger {
  /** Null until it is read, and from a server that has no budgets. */
  private server: Budgets | null = null;
  private readAt = -Infinity;
  /** Dollars by run, for a server that has no budgets. */
  private own = { resetsAt: '', runs: new Map<string, number>() };

  constructor(
    private readonly client: ControlPlaneClient,
    private readonly settings: Settings,
  ) {}

  get taskCaps(): Caps {
    const { taskUsd, taskTokens } = this.settings.budget;
    const { usd, tokens } = this.server?.taskCaps ?? {};
    return { usd: lower(taskUsd, usd), tokens: lower(taskTokens, tokens) };
  }

  get day(): DayBudget {
    const capUsd = lower(this.settings.budget.dayUsd, this.server?.day.capUsd);
    if (this.server) return { ...this.server.day, capUsd };
    const spentUsd = [...this.today().values()].reduce((a, b) => a + b, 0);
    return { spentUsd, capUsd, resetsAt: this.own.resetsAt };
  }

  async refresh(signal?: AbortSignal): Promise<void> {
    const isShared = this.server !== null && this.day.capUsd !== null;
    if (!isShared && performance.now() - this.readAt < FRESH_MS) return;
    const options = signal ? { signal } : { retry: false as const };
    this.server = await this.client.ext<Budgets>('GET', '/budget', undefined, options).catch(ifNotFound);
    if (!this.server && this.day.capUsd !== null) {
      const read = await ownSpendSince(this.client, Date.parse(this.day.resetsAt) - DAY_MS, options);
      const runs = this.today();
      for (const [id, usd] of read) runs.set(id, Math.max(usd, runs.get(id) ?? 0));
    }
    this.readAt = performance.now();
  }

  /** For the intake. At a cap of the server's own, the server offers no task and says why. */
  async refreshOwnCap(): Promise<void> {
    if (this.settings.budget.dayUsd !== null) await this.refresh();
  }

  readiness(): Record<string, Readiness> {
    const cause = this.server && spentDay(this.server.day) ? null : spentDay(this.day);
    return cause ? { budget: { ready: false, cause, details: { paused: 'budget' } } } : {};
  }

  /** Tells what a run has used so far. Answers whether `day` now includes it. */
  async report(runId: string, usage: object): Promise<boolean> {
    if (!this.server) {
      this.today().set(runId, spendOf(usage).usd);
      return true;
    }
    const options = { retry: false as const, signal: AbortSignal.timeout(REPORT_MS) };
    try {
      this.server = await this.client.ext<Budgets>('PUT', path`/runs/${runId}/usage`, { usage }, options);
      return true;
    } catch {
      return false;
    }
  }

  private today(): Map<string, number> {
    const resetsAt = nextMidnight(Date.now());
    if (resetsAt !== this.own.resetsAt) this.own = { resetsAt, runs: new Map() };
    return this.own.runs;
  }
}
