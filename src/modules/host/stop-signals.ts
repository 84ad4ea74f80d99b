import { constants } from 'node:os';
import type { Runner } from '../runner/runner.js';

const SIGNALS = ['SIGTERM', 'SIGINT', 'SIGHUP'] as const;
/** The process's event for an error after which it must end. It stops the runs at once. */
export const FATAL_ERROR = 'cpa:fatalError';

/** The first signal drains the runners, the second stops their runs, and the third ends the process. */
export class StopSignals {
  private readonly first = new AbortController();
  private count = 0;
  private readonly runners = new Set<Runner>();

  /** `patient: false` stops the runs at the first signal. */
  constructor(private readonly options: { patient: boolean; onDrain?: () => void }) {}

  listen(): this {
    for (const name of SIGNALS) process.on(name, () => this.receive(constants.signals[name]));
    process.on(FATAL_ERROR, () => this.advanceTo(2));
    return this;
  }

  get signal(): AbortSignal {
    return this.first.signal;
  }

  async received(): Promise<void> {
    if (!this.signal.aborted) await new Promise((resolve) => this.signal.addEventListener('abort', resolve));
  }

  /** Passes signals on to the runner, those that have come already too, until it is removed. */
  add(runner: Runner): void {
    this.runners.add(runner);
    this.tell(runner);
  }

  remove(runner: Runner): void {
    this.runners.delete(runner);
  }

  /** Does what a first signal would. */
  stop(): void {
    if (this.count === 0) this.receive(0);
  }

  private receive(number: number): void {
    if (this.count >= 2) process.exit(128 + number);
    if (this.count === 0) this.options.onDrain?.();
    this.advanceTo(this.options.patient ? this.count + 1 : 2);
  }

  private advanceTo(count: number): void {
    this.count = count;
    this.first.abort();
    for (const runner of this.runners) this.tell(runner);
  }

  private tell(runner: Runner): void {
    if (this.count >= 1) runner.drain();
    if (this.count >= 2) runner.stopRuns();
  }
}
