import { Injectable } from '@nestjs/common';
import { messageOf } from '../errors/errors.js';
import { ScratchSpace } from '../mirror/scratch-space.js';
import { Inventory } from './budget/inventory.js';
import { TaskFolder } from './task-folder/task-folder.js';
import { Inspector } from './task-folder/inspector.js';
import { Removal } from './task-folder/removal.js';
import { TaskFolders } from './task-folder/task-folders.js';
import { busy, TaskLocks } from './task-folder/task-locks.js';
import { branchOf, isPublicId, PoolLayout } from './pool-layout.js';
import { few, WorkspaceError } from './workspace-errors.js';

export interface ListedTaskFolder {
  readonly publicId: string;
  readonly path: string;
  readonly branch: string;
  readonly bytes: number;
  readonly lastUsedAt: string;
  /** An `idle` one holds no unsaved work, and goes when the budget needs its room. */
  readonly state: 'running' | 'held' | 'kept' | 'idle';
  readonly reasons: readonly string[];
}

export interface PoolListing {
  readonly root: string;
  readonly containers: readonly ListedTaskFolder[];
  readonly spares: number;
  /** Of task folders, spares and mirrors. */
  readonly bytes: number;
  readonly mirrorBytes: number;
  readonly freeBytes: number | null;
}

export interface Removed {
  readonly publicId: string;
  readonly branch: string;
  readonly mirror: string | null;
  readonly savedRefs: readonly string[];
  /** What went with the task folder because of `force`. */
  readonly lost: readonly string[];
}

/** What `cpa workspace` does. It needs no profile, and is safe beside a running daemon. */
@Injectable()
export class PoolAdmin {
  constructor(
    private readonly layout: PoolLayout,
    private readonly inventory: Inventory,
    private readonly locks: TaskLocks,
    private readonly taskFolders: TaskFolders,
    private readonly inspector: Inspector,
    private readonly removal: Removal,
    private readonly scratch: ScratchSpace,
  ) {}

  async list(): Promise<PoolListing> {
    this.inventory.rescan();
    await this.inventory.measure(true);
    const containers: ListedTaskFolder[] = [];
    for (const { publicId, bytes, lastUsedAt } of this.inventory.list().reverse()) {
      const facts = {
        publicId,
        path: this.layout.entry(publicId),
        branch: branchOf(publicId),
        bytes: bytes ?? 0,
      };
      containers.push({
        ...facts,
        lastUsedAt: new Date(lastUsedAt).toISOString(),
        ...(await this.stateOf(publicId)),
      });
    }
    return { root: this.layout.root, ...this.inventory.totals(), containers };
  }

  /** Saves all work to refs first. Work that no ref can hold stops the removal, unless `force` is set. */
  async remove(publicId: string, force: boolean): Promise<Removed> {
    if (!isPublicId(publicId) || !this.taskFolders.recognises(publicId)) {
      throw new WorkspaceError(
        'workspace_unknown',
        `The pool has no task folder "${few([publicId])}". "cpa workspace list" shows what it has.`,
      );
    }
    const removed = await this.locks.whileIdle(publicId, async () => {
      const taskFolder = await this.taskFolders
        .load(publicId)
        .catch((error: unknown) => (force ? null : Promise.reject(error as Error)));
      const lost = taskFolder
        ? await this.removal
            .saveEverything(taskFolder)
            .catch((error: unknown) => [`it cannot be inspected: ${messageOf(error)}`])
        : ['the pool has no record of it'];
      if (lost.length > 0 && !force) {
        throw new WorkspaceError(
          'workspace_has_work',
          `${publicId} is kept, because not all of it can be saved to a ref: ${lost.join('; ')}\nAdd --force to remove it anyway.`,
        );
      }
      await (taskFolder
        ? this.removal.remove(taskFolder, false)
        : this.scratch.discard(this.layout.entry(publicId)));
      return {
        publicId,
        branch: branchOf(publicId),
        mirror: taskFolder?.store.gitDir ?? null,
        savedRefs: taskFolder?.record.savedRefs ?? [],
        lost,
      };
    });
    if (!removed) throw busy(publicId);
    return removed;
  }

  /** The lock is only tried, so that a listing never makes a run fail. */
  private async stateOf(publicId: string): Promise<Pick<ListedTaskFolder, 'state' | 'reasons'>> {
    if (!(await this.locks.whileIdle(publicId, () => true)))
      return { state: 'running', reasons: ['a run is using it'] };
    try {
      const taskFolder = TaskFolder.load(this.layout, publicId);
      if (!taskFolder?.taskCopy)
        return { state: 'kept', reasons: ['made by another runner, and not yet taken over'] };
      const { hold, finished } = taskFolder.record;
      const reasons = [
        ...(hold ? [hold.code] : []),
        ...(finished?.pushOwed ? ['a push is owed'] : []),
        ...(await this.inspector.unsavedWork(taskFolder)),
      ];
      return { state: hold ? 'held' : reasons.length > 0 ? 'kept' : 'idle', reasons };
    } catch (error) {
      return { state: 'kept', reasons: [`it cannot be inspected: ${messageOf(error)}`] };
    }
  }
}
