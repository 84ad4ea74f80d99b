import { Injectable } from '@nestjs/common';
import { Log } from '../logging/log.js';
import { Settings } from '../config/settings.js';
import { DiskBudget } from './budget/disk-budget.js';
import { Inventory } from './budget/inventory.js';
import { Inspector } from './task-folder/inspector.js';
import { Removal } from './task-folder/removal.js';
import { WorkSaver } from './task-folder/work-saver.js';
import type { Lease } from './lease.js';
import { Preparation } from './preparation.js';
import type { AcquireRequest, ReleaseOutcome, Workspace } from './workspace.js';

/** Gives each run a locked task folder, and takes it back. */
@Injectable()
export class WorkspacePool {
  private readonly leases = new Map<string, Lease>();

  constructor(
    private readonly preparation: Preparation,
    private readonly saver: WorkSaver,
    private readonly inspector: Inspector,
    private readonly removal: Removal,
    private readonly inventory: Inventory,
    private readonly budget: DiskBudget,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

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

  /** Has the next attempt run the agent again. The commit stays on the task's branch. */
  reopen(workspace: Workspace): void {
    this.leaseOf(workspace).taskFolder.update({ finished: null });
  }

  private async removeIfSaved({ taskFolder, committed }: Lease): Promise<void> {
    const reasons = committed
      ? this.inspector.unsavedOutsideTrees(taskFolder)
      : await this.removal.whyKept(taskFolder);
    if (reasons.length === 0) await this.removal.remove(taskFolder);
    else this.log.info('The copy is kept', { reasons });
  }
}
