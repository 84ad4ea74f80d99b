import { Controller, Get } from '@nestjs/common';
import {
  type HealthCheckResult,
  HealthCheckService,
  type HealthIndicatorResult,
  HealthIndicatorService,
} from '@nestjs/terminus';
import { isPause, type Readiness } from '../config/readiness.js';
import { Redactor } from '../portability/redactor.js';
import { HealthBoard } from './health-board.js';

@Controller('health')
export class HealthController {
  constructor(
    private readonly health: HealthCheckService,
    private readonly indicators: HealthIndicatorService,
    private readonly board: HealthBoard,
    private readonly redactor: Redactor,
  ) {}

  @Get('live')
  live(): Promise<HealthCheckResult> {
    const cause = this.board.stuck() ?? undefined;
    return this.answer({ process: { ready: !cause, cause, details: {} } });
  }

  @Get('ready')
  ready(): Promise<HealthCheckResult> {
    return this.answer(this.board.readiness());
  }

  /** Readiness for a rollout, which must not wait for a pause that may last for days. */
  @Get('rollout')
  rollout(): Promise<HealthCheckResult> {
    const checks = Object.entries(this.board.readiness()).filter(([, check]) => !isPause(check));
    return this.answer(Object.fromEntries(checks));
  }

  private answer(parts: Record<string, Readiness>): Promise<HealthCheckResult> {
    return this.health.check(
      Object.entries(parts).map(
        ([name, part]) =>
          () =>
            this.indicate(name, part),
      ),
    );
  }

  /** Probes need no key, so what they show is redacted like anything else that leaves the host. */
  private indicate(name: string, { ready, cause, details }: Readiness): HealthIndicatorResult {
    const shown: Record<string, unknown> = this.redactor.value(cause ? { ...details, cause } : details);
    const indicator = this.indicators.check(name);
    return ready ? indicator.up(shown) : indicator.down(shown);
  }
}
