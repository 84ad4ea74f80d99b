import { Injectable } from '@nestjs/common';
import { Log } from '../logging/log.js';
import { Settings } from '../config/settings.js';
import type { Base } from '../mirror/base.js';
import { DiskBudget } from './budget/disk-budget.js';
import { Inventory } from './budget/inventory.js';
import { Inspector } from './task-folder/inspector.js';
import { Removal } from './task-folder/removal.js';
import { WorkSaver } from './task-folder/work-saver.js';
import { Preparation } from './preparation.js';
import type { Workspace } from './workspace.js';
import type { AcquireRequest, BaseChoice, ReleaseOutcome } from './workspace-types.js';

/** Gives each run a locked task folder, and takes it back. */
@Injectable()
export class WorkspacePool {
  private readonly unlocks = new Map<Workspace, () => void>();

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

  /** The part of `acquire` that waits for the forge, and that needs no lock. */
  fetchBase(choice: BaseChoice): Promise<Base> {
    return this.preparation.fetchBase(choice);
  }

  async acquire(request: AcquireRequest): Promise<Workspace> {
    try {
      const { workspace, unlock } = await this.preparation.prepare(request);
      this.unlocks.set(workspace, unlock);
      return workspace;
    } finally {
      this.inventory.touch(request.publicId);
    }
  }

  /** Never throws: a task folder that cannot be dealt with is kept. */
  async release(workspace: Workspace, outcome: ReleaseOutcome): Promise<void> {
    const { publicId, taskFolder } = workspace;
    const unlock = this.unlocks.get(workspace);
    if (!unlock) return;
    this.unlocks.delete(workspace);
    try {
      taskFolder.regainAccess();
      if (outcome === 'succeeded') workspace.reopen();
      if (outcome === 'succeeded' && !this.settings.pool.keepWorkspaces) await this.removeIfSaved(workspace);
      else await this.saver.saveCommits(taskFolder);
      if (taskFolder.exists) taskFolder.update({ lastUsedAt: Date.now() });
    } catch (err) {
      this.log.warn('The copy is kept as it is', { err });
    } finally {
      unlock();
    }
    this.inventory.touch(publicId);
    this.budget.enforceSoon(publicId);
  }

  private async removeIfSaved({ taskFolder, isCommitted }: Workspace): Promise<void> {
    const reasons = isCommitted
      ? this.inspector.unsavedOutsideTrees(taskFolder)
      : await this.removal.whyKept(taskFolder);
    if (reasons.length === 0) await this.removal.remove(taskFolder);
    else this.log.info('The copy is kept', { reasons });
  }
}
