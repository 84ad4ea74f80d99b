import { Injectable } from '@nestjs/common';
import { TurnRunner } from '../../adapter/turn-runner.js';
import { Profile } from '../../config/profile.js';
import type { Readiness } from '../../config/readiness.js';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import { ContainedProcesses } from '../../process/contained-processes.js';
import { WorkspacePool } from '../../workspace/workspace-pool.js';

const NO_POOL: Readiness = { ready: true, details: { pool: 'none' } };

/** Whether this machine can run a coding task. */
@Injectable()
export class HostReadiness {
  constructor(
    private readonly profile: Profile,
    private readonly pool: WorkspacePool,
    private readonly mirrors: MirrorRegistry,
    private readonly turns: TurnRunner,
    private readonly processes: ContainedProcesses,
  ) {}

  checks(): Record<string, Readiness> {
    const { pool } = this.profile;
    return {
      lock: pool ? this.pool.lockReadiness() : NO_POOL,
      mirror: pool ? this.mirrors.readiness() : NO_POOL,
      diskBudget: pool ? this.pool.diskReadiness() : NO_POOL,
      adapter: this.turns.readiness(),
      sandbox: this.processes.readiness(),
    };
  }

  obstacle(): string | null {
    const [name, check] = Object.entries(this.checks()).find(([, { ready }]) => !ready) ?? [];
    return check ? (check.cause ?? `The check ${name} fails.`) : null;
  }
}
