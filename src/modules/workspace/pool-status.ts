import { accessSync, constants, existsSync, mkdirSync } from 'node:fs';
import { Injectable } from '@nestjs/common';
import type { PoolConfig } from '../config/profile.js';
import type { Readiness } from '../config/readiness.js';
import { MirrorRegistry } from '../mirror/mirror-registry.js';
import { DiskBudget } from './budget/disk-budget.js';
import { Inventory } from './budget/inventory.js';
import { PoolLayout, isPublicId } from './pool-layout.js';
import { TaskLocks } from './task-folder/task-locks.js';
import { Spares } from './trees/spares.js';
import type { PoolMetrics } from './workspace-types.js';

/** What the pool holds, and whether it can take another task. */
@Injectable()
export class PoolStatus {
  constructor(
    private readonly layout: PoolLayout,
    private readonly locks: TaskLocks,
    private readonly inventory: Inventory,
    private readonly budget: DiskBudget,
    private readonly spares: Spares,
    private readonly mirrors: MirrorRegistry,
  ) {}

  /** Whether the task has a task folder on this disk. */
  has(publicId: string): boolean {
    return isPublicId(publicId) && existsSync(this.layout.taskFolder(publicId));
  }

  /** Whether it was this pool that made the commit, or that has finished the task since. */
  holdsWork(publicId: string, commit: string): boolean {
    const record = isPublicId(publicId) ? this.inventory.recordOf(publicId) : null;
    return !!record && (record.tip === commit || record.finished !== null);
  }

  /** Frees what it can before it answers no. */
  hasRoom(): Promise<boolean> {
    return this.budget.hasRoom();
  }

  readiness(pool: PoolConfig): Record<'lock' | 'mirror' | 'diskBudget', Readiness> {
    return {
      lock: this.lockReadiness(),
      mirror: this.mirrors.readiness(pool),
      diskBudget: this.budget.readiness(),
    };
  }

  metrics(): PoolMetrics {
    const pushesOwed = this.inventory.list().filter(({ owed }) => owed).length;
    return {
      ...this.inventory.totals(),
      spareHits: this.spares.hits,
      spareMisses: this.spares.misses,
      preparedSpares: this.inventory.countPrepared(),
      pushesOwed,
    };
  }

  private lockReadiness(): Readiness {
    const details = { held: this.locks.running.size };
    try {
      mkdirSync(this.layout.locks, { recursive: true });
      accessSync(this.layout.locks, constants.W_OK | constants.X_OK);
      return { ready: true, details };
    } catch (error) {
      const cause = `The pool's lock folder cannot be written (${(error as NodeJS.ErrnoException).code}). Check the volume and its owner.`;
      return { ready: false, cause, details };
    }
  }
}
