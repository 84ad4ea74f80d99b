import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { SingleFlight } from '../../concurrency/single-flight.js';
import type { PoolConfig } from '../../config/profile.js';
import { Log } from '../../logging/log.js';
import { Settings } from '../../config/settings.js';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import { ScratchSpace } from '../../mirror/scratch-space.js';
import { DiskBudget } from './disk-budget.js';
import { Inventory } from './inventory.js';
import { PoolRetention } from './retention.js';
import { SpareStock } from './spare-stock.js';

const FIRST_SWEEP_MS = 3000;

/** The pool's background work, done while a runner uses it. A job that fails is tried again at its next turn. */
@Injectable()
export class Housekeeping implements BeforeApplicationShutdown {
  private readonly closing = new AbortController();
  private readonly jobs = new SingleFlight();
  private readonly pools = new Set<PoolConfig>();

  constructor(
    private readonly inventory: Inventory,
    private readonly budget: DiskBudget,
    private readonly retention: PoolRetention,
    private readonly stock: SpareStock,
    private readonly scratch: ScratchSpace,
    private readonly mirrors: MirrorRegistry,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  /** Opens a runner's mirrors, and looks after its repositories until `detach`. */
  async attach(pool: PoolConfig): Promise<void> {
    await this.mirrors.openRequired(pool);
    this.pools.add(pool);
    void this.job('scratch', () => this.scratch.sweep());
    await this.job('scan', async () => {
      this.inventory.rescan();
      if (this.settings.pool.maxDisk !== null) await this.inventory.measure(false);
    });
    setTimeout(() => void this.sweep().then(() => this.warm()), FIRST_SWEEP_MS).unref();
  }

  detach(pool: PoolConfig): void {
    this.pools.delete(pool);
  }

  @Interval(15_000)
  retryMirrors(): Promise<void> {
    return this.job('mirrors', async () => {
      await Promise.all([...this.pools].map((pool) => this.mirrors.retryBroken(pool)));
    });
  }

  @Interval(5000)
  watchFreeSpace(): Promise<void> {
    return this.job('free space', () => void this.inventory.readFreeBytes());
  }

  /** Clears what dead processes left, refreshes the figures, applies the budget and forgets old tasks. */
  @Interval(60_000)
  async sweep(): Promise<void> {
    await this.job('sweep', async () => {
      await this.scratch.sweep();
      await this.retention.dropLeftovers();
      await this.stock.dropOld();
      this.inventory.rescan();
      // While the pool is over a limit, a person may be deleting files in it.
      await this.inventory.measure(true, this.budget.shortage() !== null);
      await this.budget.enforce();
    });
    await this.job('retention', () => this.retention.sweep(this.closing.signal));
  }

  /** While no task runs, has a spare wait at the newest base, and at each neighbour's pin. A catalog's come from its tasks. */
  @Interval(300_000)
  warm(): Promise<void> {
    return this.job('warm', async () => {
      for (const pool of this.pools)
        await this.stock.refill(pool, this.closing.signal).catch((err: unknown) => this.report('warm', err));
    });
  }

  /** A tree that is being scrubbed is waited for, so that the next process finds a spare. */
  async beforeApplicationShutdown(): Promise<void> {
    this.closing.abort();
    await this.jobs.settled();
    await this.budget.settle();
    await this.stock.settle();
  }

  private async job(name: string, work: () => Promise<void> | void): Promise<void> {
    if (this.pools.size === 0 || this.closing.signal.aborted) return;
    await this.jobs.run(async () => work(), name).catch((err: unknown) => this.report(name, err));
  }

  private report(job: string, err: unknown): void {
    if (!this.closing.signal.aborted) this.log.warn("The pool's housekeeping failed", { job, err });
  }
}
