import type { Attempt } from './attempt.js';

/** How long a run has shown no sign of life. Only an agent's turn can stall: all else has a deadline of its own. */
export class IdleTimer {
  /** Whether this spell has been reported. */
  reported = false;
  private since = performance.now();
  private readonly openCalls = new Set<number>();

  constructor(private readonly attempt: Attempt) {
    attempt.on('step', () => {
      this.openCalls.clear();
      this.end();
    });
    attempt.on('activity', (activity) => {
      if (activity.kind === 'tool_opened') this.openCalls.add(activity.call);
      if (activity.kind === 'tool_closed') this.openCalls.delete(activity.call);
      this.end();
    });
  }

  get callOpen(): boolean {
    return this.openCalls.size > 0;
  }

  seconds(): number {
    const { step, type } = this.attempt;
    return step === 'execute' && !type.execution ? (performance.now() - this.since) / 1000 : 0;
  }

  private end(): void {
    this.since = performance.now();
    this.reported = false;
  }
}
