import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { ControlPlaneError } from '../../control-plane/errors.js';
import { RunStop } from '../run/run-stop.js';

/** Shares of a lease's life. It counts as lost well before the server may give the task to another runner. */
const RENEW_AFTER = 0.2;
const LOST_AFTER = 0.6;
const LONGEST_RETRY_MS = 10_000;

type Heartbeat = (signal: AbortSignal) => Promise<unknown>;

/** Keeps a session or a claim alive. `signal` aborts, with a `RunStop`, once that can no longer be counted on. */
export class Lease {
  private readonly loss = new AbortController();
  private readonly followParent = (): void => this.lose(new RunStop('lease_lost'));
  private timers: NodeJS.Timeout[] = [];

  constructor(
    private readonly heartbeat: Heartbeat,
    private readonly seconds: number,
    /** A claim lasts only as long as its session. */
    private readonly parent?: Lease,
  ) {
    setMaxListeners(0, this.signal);
    this.countFrom(performance.now());
    if (parent?.signal.aborted) this.followParent();
    else parent?.signal.addEventListener('abort', this.followParent);
  }

  get signal(): AbortSignal {
    return this.loss.signal;
  }

  /** Resolves once the server has said that the lease holds. Throws the `RunStop` when it does not. */
  async confirm(): Promise<void> {
    for (let pause = 100; !this.signal.aborted; pause = Math.min(pause * 2, LONGEST_RETRY_MS)) {
      const sentAt = performance.now();
      try {
        await this.heartbeat(this.signal);
        if (!this.signal.aborted) return this.countFrom(sentAt);
      } catch (error) {
        const refusal = RunStop.fromRefusal(error);
        if (refusal || isFinal(error)) this.lose(refusal ?? new RunStop('lease_lost'));
        await sleep(pause, undefined, { signal: this.signal }).catch(() => undefined);
      }
    }
    this.signal.throwIfAborted();
  }

  /** Asks the server now, without waiting for the answer. */
  renew(): void {
    this.confirm().catch(() => undefined);
  }

  lose(stop: RunStop): void {
    this.timers.forEach(clearTimeout);
    this.parent?.signal.removeEventListener('abort', this.followParent);
    this.loss.abort(stop);
  }

  end(): void {
    this.lose(new RunStop('run_ended'));
  }

  private countFrom(renewedAt: number): void {
    const after = (share: number): number => renewedAt + this.seconds * share * 1000 - performance.now();
    this.timers.forEach(clearTimeout);
    this.timers = [
      setTimeout(() => this.renew(), after(RENEW_AFTER)),
      setTimeout(() => this.lose(new RunStop('lease_lost')), after(LOST_AFTER)),
    ];
  }
}

/** A fault of the server's own, such as a database that restarts, says nothing about the lease. */
function isFinal(error: unknown): boolean {
  return error instanceof ControlPlaneError && !error.transient && error.status >= 400 && error.status < 500;
}
