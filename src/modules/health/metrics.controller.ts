import { Controller, Get, Header } from '@nestjs/common';
import { Gauge, Registry } from 'prom-client';
import { VERSION } from '../config/version.js';
import { HealthBoard } from './health-board.js';

/** The figures of the process and of its runners. They are read when asked for, so an idle daemon does no sampling. */
@Controller('metrics')
export class MetricsController {
  private readonly registry = new Registry();

  constructor(private readonly board: HealthBoard) {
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

  @Get()
  @Header('Content-Type', 'text/plain; version=0.0.4; charset=utf-8')
  async metrics(): Promise<string> {
    return `${await this.registry.metrics()}\n${await this.board.metrics()}`;
  }
}
