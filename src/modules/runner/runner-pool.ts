import { Injectable } from '@nestjs/common';
import { RunnerPaths } from '../config/folders.js';
import type { PoolConfig } from '../config/profile.js';
import type { Readiness } from '../config/readiness.js';
import { PoolStatus } from '../workspace/pool-status.js';
import type { PoolMetrics } from '../workspace/workspace-types.js';

const NO_POOL: Readiness = { ready: true, details: { pool: 'none' } };

/** The host's pool as one runner sees it. A runner with no repository never touches it. */
@Injectable()
export class RunnerPool {
  readonly config: PoolConfig | null;

  constructor(
    { pool }: RunnerPaths,
    private readonly status: PoolStatus,
  ) {
    this.config = pool;
  }

  has(publicId: string): boolean {
    return !!this.config && this.status.has(publicId);
  }

  holdsWork(publicId: string, commit: string): boolean {
    return !!this.config && this.status.holdsWork(publicId, commit);
  }

  async makeRoom(): Promise<void> {
    if (this.config) await this.status.hasRoom();
  }

  readiness(): Record<string, Readiness> {
    return this.config
      ? this.status.readiness(this.config)
      : { lock: NO_POOL, mirror: NO_POOL, diskBudget: NO_POOL };
  }

  metrics(): PoolMetrics {
    return this.status.metrics();
  }
}
