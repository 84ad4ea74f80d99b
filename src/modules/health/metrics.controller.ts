import { Controller, Get, Header } from '@nestjs/common';
import { HealthBoard } from './health-board.js';
import { ProcessMetrics } from './process-metrics.js';

@Controller('metrics')
export class MetricsController {
  constructor(
    private readonly board: HealthBoard,
    private readonly process: ProcessMetrics,
  ) {}

  @Get()
  @Header('Content-Type', 'text/plain; version=0.0.4; charset=utf-8')
  async metrics(): Promise<string> {
    return [await this.process.metrics(), await this.board.metrics()].join('\n');
  }
}
