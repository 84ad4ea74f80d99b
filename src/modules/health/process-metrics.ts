import { Injectable } from '@nestjs/common';
import { Gauge, Registry } from 'prom-client';
import { VERSION } from '../config/version.js';
import { HealthBoard } from './health-board.js';

/** Figures of the process as a whole. They are read when asked for, so an idle daemon does no sampling. */
@Injectable()
export class ProcessMetrics {
  private readonly registry = new Registry();

  constructor(board: HealthBoard) {
    const registers = [this.registry];
    new Gauge({ name: 'cpa_info', help: 'The running version.', labelNames: ['version'], registers }).set(
      { version: VERSION },
      1,
    );
    new Gauge({
      name: 'process_resident_memory_bytes',
      help: 'Resident memory of the daemon, without its agents.',
      registers,
      collect(): void {
        this.set(process.memoryUsage.rss());
      },
    });
    new Gauge({
      name: 'cpa_ready',
      help: 'Whether each readiness check passes.',
      labelNames: ['check'],
      registers,
      collect(): void {
        this.reset();
        for (const [check, { ready }] of Object.entries(board.readiness()))
          this.set({ check }, Number(ready));
      },
    });
  }

  metrics(): Promise<string> {
    return this.registry.metrics();
  }
}
