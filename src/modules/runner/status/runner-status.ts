import { Injectable } from '@nestjs/common';
import type { Monitored, Readiness, Metrics } from '../../config/readiness.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { Intake } from '../intake/intake.js';
import { WorkReadiness } from './work-readiness.js';
import { RunMetrics } from './run-metrics.js';

export function controlPlaneReadiness(client: ControlPlaneClient): Readiness {
  const { reachable, cause, ...details } = client.reachability();
  if (reachable) return { ready: true, details };
  return { ready: false, details, cause: cause ?? 'The Control Plane has not answered yet.' };
}

/** What the probes and `/metrics` say of the runner. */
@Injectable()
export class RunnerStatus implements Monitored {
  constructor(
    private readonly work: WorkReadiness,
    private readonly intake: Intake,
    private readonly client: ControlPlaneClient,
    private readonly figures: RunMetrics,
  ) {}

  readiness(): Record<string, Readiness> {
    return {
      ...this.work.checks(),
      controlPlane: controlPlaneReadiness(this.client),
      intake: this.intake.readiness(),
    };
  }

  stuck(): string | null {
    return this.intake.stuck();
  }

  metrics(): Promise<Metrics> {
    return this.figures.collect();
  }
}
