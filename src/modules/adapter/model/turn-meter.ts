import { setImmediate } from 'node:timers/promises';
import type { UsageListener } from '../../gateway/answer-reader.js';
import { Prices } from '../../gateway/prices.js';
import type { Meter } from '../../gateway/upstream.js';
import type { Adapter } from '../api/adapter.js';
import type { Usage } from '../api/turn.js';
import { addUsage, type MeteredUsage, tokensOf, withoutUsage } from '../trace/usage.js';
import type { TurnRecord } from '../trace/turn-record.js';
import type { Allowance } from '../turn-types.js';

/** A CLI's own figure that is this near to the gateway's covers the same requests. */
const AGREEMENT = 0.01;

/** Counts what a turn uses, at the gateway or else from the agent's reports, and holds it to its allowance. */
export class TurnMeter implements Meter {
  /** What has gone through the gateway. */
  private passed: Usage = {};
  private hasGateway = false;
  private prices: Prices | undefined;
  private loading: Promise<Prices> | undefined;

  constructor(
    private readonly record: TurnRecord,
    private readonly allowance: Allowance | undefined,
    private readonly metering: Adapter['metering'],
  ) {}

  get usdLeft(): number | null {
    return this.allowance?.usdLeft(this.used) ?? null;
  }

  get used(): MeteredUsage {
    const reported = this.record.used;
    if (!this.isAtGateway) return this.priced(reported);
    const { costUsd } = this.passed;
    const usage = { ...reported, ...this.passed, turns: reported.turns ?? this.passed.turns };
    if (costUsd === undefined) return usage;
    const agrees = Math.abs((reported.costUsd ?? 0) - costUsd) <= costUsd * AGREEMENT;
    return agrees ? { ...usage, costUsd: reported.costUsd ?? 0 } : { ...usage, costEstimated: true };
  }

  /** Begins to load the prices, so that the first request does not wait for them. */
  async expectRequests(): Promise<void> {
    this.hasGateway = true;
    await this.loadPrices();
  }

  async admit(asked: string | undefined, providerUrl: string): Promise<string | UsageListener> {
    const prices = await this.loadPrices();
    const unpriced = asked && !prices.knows(asked, providerUrl) ? asked : undefined;
    const objection = await this.allowance?.check(this.used, unpriced);
    if (objection) return objection;
    let counted: Usage = {};
    return (usage, answered) => {
      const counts = prices.countsIn(usage);
      if (!counts) return;
      const costUsd = [answered, asked]
        .map((model) => (model ? prices.costOf(counts, model, providerUrl) : null))
        .find((cost) => cost !== null);
      const now = {
        turns: 1,
        inputTokens: counts.input_tokens ?? 0,
        outputTokens: counts.output_tokens ?? 0,
        ...(counts.cache_read_tokens && { cachedTokens: counts.cache_read_tokens }),
        ...(costUsd !== undefined && { costUsd }),
      };
      this.passed = addUsage(withoutUsage(this.passed, counted), now);
      counted = now;
      this.allowance?.note(this.used);
    };
  }

  /** Follows each report of the agent's. One that has said its last word spends no more, and is left to end. */
  async follow(hasFinished: () => boolean): Promise<void> {
    if (this.isAtGateway) return;
    const used = await this.total();
    if (tokensOf(used) > 0 || used.costUsd) this.allowance?.note(used);
    await setImmediate();
    if (!hasFinished()) await this.check();
  }

  /** Stops the turn if what the agent has reported leaves it no allowance. */
  async check(): Promise<void> {
    const used = await this.total();
    await this.allowance?.check(used, await this.unpricedModel(used));
  }

  /**
   * Whether the gateway has seen all that the agent reports. A session's totals are not compared, since they may
   * hold an earlier turn that was stopped.
   */
  get isAtGateway(): boolean {
    return tokensOf(this.passed) > 0 && tokensOf(this.record.added) <= tokensOf(this.passed);
  }

  /** `used`, with an estimate where the agent has reported tokens and no cost. */
  async total(): Promise<MeteredUsage> {
    const { used, model } = this.record;
    if (model && !used.costUsd && tokensOf(used) > 0) await this.loadPrices();
    return this.used;
  }

  /** The gateway checks the price of each request, and an agent that caps itself has prices of its own. */
  private async unpricedModel(used: Usage): Promise<string | undefined> {
    const { model } = this.record;
    if (used.costUsd || this.isAtGateway || this.metering === 'cap') return undefined;
    const willNeedPrice = this.metering === 'tokens' && !this.hasGateway && model;
    if (!willNeedPrice && tokensOf(used) === 0) return undefined;
    if (!model) return 'that the agent uses';
    return (await this.loadPrices()).knows(model) ? undefined : model;
  }

  private loadPrices(): Promise<Prices> {
    return (this.loading ??= Prices.load().then((prices) => (this.prices = prices)));
  }

  private priced(usage: Usage): MeteredUsage {
    const { inputTokens = 0, outputTokens = 0, cachedTokens = 0 } = usage;
    const { model } = this.record;
    if (usage.costUsd || !model || tokensOf(usage) === 0) return usage;
    const counts = {
      input_tokens: inputTokens,
      output_tokens: outputTokens,
      cache_read_tokens: cachedTokens,
    };
    const costUsd = this.prices?.costOf(counts, model);
    return costUsd ? { ...usage, costUsd: Number(costUsd.toFixed(8)), costEstimated: true } : usage;
  }
}
