import { Injectable } from '@nestjs/common';
import { TurnRunner } from '../../adapter/turn-runner.js';
import { isShortWait, type Readiness } from '../../config/readiness.js';
import { ContainedProcesses } from '../../process/contained-processes.js';
import { DayLedger } from '../budget/day-ledger.js';
import { RunnerPool } from '../runner-pool.js';

/** Whether this runner has all that it needs for a coding task. */
@Injectable()
export class WorkReadiness {
  constructor(
    private readonly pool: RunnerPool,
    private readonly turns: TurnRunner,
    private readonly processes: ContainedProcesses,
    private readonly day: DayLedger,
  ) {}

  /** Reads anew what the checks need from the Control Plane. */
  refresh(): Promise<void> {
    return this.day.refreshOwnCap();
  }

  checks(): Record<string, Readiness> {
    return {
      ...this.pool.readiness(),
      adapter: this.turns.readiness(),
      sandbox: this.processes.readiness(),
      ...this.day.readiness(),
    };
  }

  /** Work that has no agent's turn needs neither the adapter nor a budget. */
  obstacle({ withAgent = true } = {}): string | null {
    const spared = withAgent ? [] : ['adapter', 'budget'];
    const [name, check] =
      Object.entries(this.checks()).find(
        ([key, each]) => !each.ready && !isShortWait(each) && !spared.includes(key),
      ) ?? [];
    return check ? (check.cause ?? `The check ${name} fails.`) : null;
  }
}
