import { Injectable } from '@nestjs/common';
import type { PoolConfig } from '../../config/profile.js';
import { Settings } from '../../config/settings.js';
import { entryAt } from '../../git/plain-file.js';
import { resolveBase } from '../../mirror/base.js';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import { NeighbourPins } from '../../neighbour/neighbour-pins.js';
import { Sweeper } from '../prepared/sweeper.js';
import { TaskLocks } from '../task-folder/task-locks.js';
import { Spares } from '../trees/spares.js';
import { DiskBudget } from './disk-budget.js';

const SPARE_LIFE_MS = 7 * 86_400_000;

/** Decides when spares are made ahead of a task, and when they have waited for too long. */
@Injectable()
export class SpareStock {
  constructor(
    private readonly budget: DiskBudget,
    private readonly locks: TaskLocks,
    private readonly spares: Spares,
    private readonly sweeper: Sweeper,
    private readonly mirrors: MirrorRegistry,
    private readonly neighbours: NeighbourPins,
    private readonly settings: Settings,
  ) {}

  async refill(pool: PoolConfig, signal: AbortSignal): Promise<void> {
    const repository = pool.repositories.find(({ key }) => key === null);
    if (
      !repository ||
      !this.settings.pool.spares ||
      !this.budget.hasRoomForSpare(0) ||
      this.locks.running.size > 0
    )
      return;
    const mirror = await this.mirrors.open(repository.source, signal);
    const { commit } = await resolveBase(mirror, { ref: repository.baseRef, signal });
    for (const tree of [{ mirror, commit }, ...(await this.neighbours.configured(pool, signal)).pins]) {
      if (this.locks.running.size === 0) await this.spares.prepare({ ...tree, trusted: tree.commit, signal });
    }
    await this.budget.enforce();
  }

  async dropOld(): Promise<void> {
    await this.sweeper.sweep();
    for (const spare of this.spares.list()) {
      const age = Date.now() - (entryAt(spare)?.mtimeMs ?? Date.now());
      if (!this.settings.pool.spares || age > SPARE_LIFE_MS) await this.spares.discard(spare);
    }
  }

  settle(): Promise<void> {
    return this.spares.settle();
  }
}
