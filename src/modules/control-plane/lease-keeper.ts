import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { LONGEST_TIMER_MS } from '../concurrency/timers.js';

const LONGEST_RETRY_MS = 10_000;

/** Milliseconds from the moment at which a lease was asked for. */
export interface LeaseTerm {
  readonly renewAfter: number;
  readonly lostAfter: number;
}

export interface LeaseRules {
  /** Renews the lease, and answers its new term. */
  heartbeat(signal: AbortSignal): Promise<LeaseTerm>;
  /** The loss that a failed heartbeat stands for; null when it is worth another try. */
  refusal(error: unknown): Error | null;
  /** The loss when the term has run out. */
  lapse(): Error;
}

/** Renews a lease of any kind. `signal` aborts, with the loss, once it can no longer be counted on. */
export class LeaseKeeper {
  private readonly loss = new AbortController();
  private timers: NodeJS.Timeout[] = [];

  constructor(
    term: LeaseTerm,
    private readonly rules: LeaseRules,
  ) {
    setMaxListeners(0, this.signal);
    this.countFrom(performance.now(), term);
  }

  get signal(): AbortSignal {
    return this.loss.signal;
  }

  /** Resolves once the server has said that the lease holds. Throws the loss when it does not. */
  async confirm(): Promise<void> {
    for (let pause = 100; !this.signal.aborted; pause = Math.min(pause * 2, LONGEST_RETRY_MS)) {
      const sentAt = performance.now();
      try {
        const term = await this.rules.heartbeat(this.signal);
        if (!this.signal.aborted) return this.countFrom(sentAt, term);
      } catch (error) {
        const refusal = this.rules.refusal(error);
        if (refusal) this.lose(refusal);
        await sleep(pause, undefined, { signal: this.signal }).catch(() => undefined);
      }
    }
    this.signal.throwIfAborted();
  }

  /** Asks the server now, without waiting for the answer. */
  renew(): void {
    this.confirm().catch(() => undefined);
  }

  lose(reason?: Error): void {
    this.timers.forEach(clearTimeout);
    this.loss.abort(reason);
  }

  private countFrom(askedAt: number, { renewAfter, lostAfter }: LeaseTerm): void {
    const left = (span: number): number => Math.min(askedAt + span - performance.now(), LONGEST_TIMER_MS);
    this.timers.forEach(clearTimeout);
    this.timers = [
      setTimeout(() => this.renew(), left(renewAfter)),
      setTimeout(() => this.lose(this.rules.lapse()), left(lostAfter)),
    ];
  }
}
