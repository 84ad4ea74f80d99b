import { accessSync, constants, existsSync, mkdirSync } from 'node:fs';
import { Injectable, Optional } from '@nestjs/common';
import { SettingsError } from '../errors/errors.js';
import { Log } from '../logging/log.js';
import { Profile, type RepositoryConfig } from '../config/profile.js';
import type { Readiness } from '../config/readiness.js';
import { selectRepository } from '../config/select-repository.js';
import { Settings } from '../config/settings.js';
import { DiskBudget } from './budget/disk-budget.js';
import { Inventory } from './budget/inventory.js';
import { Inspector } from './task-folder/inspector.js';
import { Removal } from './task-folder/removal.js';
import { TaskLocks } from './task-folder/task-locks.js';
import { WorkSaver } from './task-folder/work-saver.js';
import type { Lease } from './lease.js';
import { isPublicId, PoolLayout } from './pool-layout.js';
import { Preparation } from './preparation.js';
import { Spares } from './trees/spares.js';
import type { AcquireRequest, PoolMetrics, ReleaseOutcome, Workspace } from './workspace.js';

/** Gives each run a locked task folder, and takes it back. */
@Injectable()
export class WorkspacePool {
  private readonly leases = new Map<string, Lease>();

  constructor(
    private readonly layout: PoolLayout,
    private readonly locks: TaskLocks,
    private readonly preparation: Preparation,
    private readonly saver: WorkSaver,
    private readonly inspector: Inspector,
    private readonly removal: Removal,
    private readonly inventory: Inventory,
    private readonly budget: DiskBudget,
    private readonly spares: Spares,
    private readonly settings: Settings,
    private readonly log: Log,
    @Optional() private readonly profile?: Profile,
  ) {}

  /** Throws `repository_unknown`. */
  repositoryFor(customFields: Readonly<Record<string, unknown>>): RepositoryConfig {
    if (!this.profile?.pool) throw new SettingsError('The runner has no repository.');
    return selectRepository(this.profile.pool, customFields);
  }

  async acquire(request: AcquireRequest): Promise<Workspace> {
    try {
      const lease = await this.preparation.prepare(request);
      this.leases.set(request.publicId, lease);
      return lease.workspace;
    } finally {
      this.inventory.touch(request.publicId);
    }
  }

  /** Never throws: a task folder that cannot be dealt with is kept. */
  async release({ publicId }: Workspace, outcome: ReleaseOutcome): Promise<void> {
    const lease = this.leases.get(publicId);
    if (!lease) return;
    this.leases.delete(publicId);
    try {
      lease.taskFolder.regainAccess();
      if (outcome === 'succeeded') lease.taskFolder.update({ finished: null });
      if (outcome === 'succeeded' && !this.settings.pool.keepWorkspaces) await this.removeIfSaved(lease);
      else await this.saver.saveCommits(lease.taskFolder);
      if (lease.taskFolder.exists) lease.taskFolder.update({ lastUsedAt: Date.now() });
    } catch (err) {
      this.log.warn('The copy is kept as it is', { err });
    } finally {
      lease.unlock();
    }
    this.inventory.touch(publicId);
    this.budget.enforceSoon(publicId);
  }

  leaseOf({ publicId }: Workspace): Lease {
    const lease = this.leases.get(publicId);
    if (!lease) throw new Error(`The workspace of ${publicId} has been released.`);
    return lease;
  }

  /** Whether the task has a task folder on this disk. */
  has(publicId: string): boolean {
    return !!this.profile?.pool && isPublicId(publicId) && existsSync(this.layout.taskFolder(publicId));
  }

  /** Whether it was this pool that made the commit, or that has finished the task since. */
  holdsWork(publicId: string, commit: string): boolean {
    const record = this.profile?.pool && isPublicId(publicId) ? this.inventory.recordOf(publicId) : null;
    return !!record && (record.tip === commit || record.finished !== null);
  }

  /** Has the next attempt run the agent again. The commit stays on the task's branch. */
  reopen(workspace: Workspace): void {
    this.leaseOf(workspace).taskFolder.update({ finished: null });
  }

  /** Frees what it can before it answers no. */
  async hasRoom(): Promise<boolean> {
    return !this.profile?.pool || this.budget.hasRoom();
  }

  lockReadiness(): Readiness {
    const details = { held: this.locks.running.size };
    if (!this.profile?.pool) return { ready: true, details };
    try {
      mkdirSync(this.layout.locks, { recursive: true });
      accessSync(this.layout.locks, constants.W_OK | constants.X_OK);
      return { ready: true, details };
    } catch (error) {
      const cause = `The pool's lock folder cannot be written (${(error as NodeJS.ErrnoException).code}). Check the volume and its owner.`;
      return { ready: false, cause, details };
    }
  }

  diskReadiness(): Readiness {
    return this.profile?.pool ? this.budget.readiness() : { ready: true, details: {} };
  }

  metrics(): PoolMetrics {
    const { containers, spares, bytes, freeBytes } = this.inventory.totals();
    return {
      spareHits: this.spares.hits,
      spareMisses: this.spares.misses,
      spares,
      containers,
      pushesOwed: this.inventory.containers().filter(({ owed }) => owed).length,
      bytes,
      freeBytes,
    };
  }

  private async removeIfSaved({ taskFolder, committed }: Lease): Promise<void> {
    const reasons = committed
      ? this.inspector.unsavedOutsideTrees(taskFolder)
      : await this.removal.whyKept(taskFolder);
    if (reasons.length === 0) await this.removal.remove(taskFolder);
    else this.log.info('The copy is kept', { reasons });
  }
}
