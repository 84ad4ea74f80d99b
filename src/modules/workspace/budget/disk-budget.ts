import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import bytes from 'bytes';
import { Log } from '../../logging/log.js';
import type { Readiness } from '../../config/readiness.js';
import { Settings } from '../../config/settings.js';
import { ScratchSpace } from '../../mirror/scratch-space.js';
import type { TaskFolder } from '../task-folder/task-folder.js';
import { Removal } from '../task-folder/removal.js';
import { TaskFolders } from '../task-folder/task-folders.js';
import { TaskLocks } from '../task-folder/task-locks.js';
import { takeSnapshot } from '../copy/snapshot.js';
import { StagingRepositories } from '../staging/staging-repository.js';
import { type TaskFolderEntry, Inventory } from './inventory.js';

/** A task folder with unsaved work is looked at again after this long: a person may have tidied it. */
const RECHECK_MS = 600_000;

const mayGo = ({ owed, keptAt }: TaskFolderEntry): boolean =>
  !owed && Date.now() - (keptAt ?? 0) >= RECHECK_MS;

/** Keeps the pool inside its limits. It gives up spares, then clean task folders, then ignored files, and never work. */
@Injectable()
export class DiskBudget {
  private turn: Promise<void> = Promise.resolve();

  constructor(
    private readonly inventory: Inventory,
    private readonly locks: TaskLocks,
    private readonly taskFolders: TaskFolders,
    private readonly removal: Removal,
    private readonly stagingRepositories: StagingRepositories,
    private readonly scratch: ScratchSpace,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  async hasRoom(): Promise<boolean> {
    if (this.settings.pool.maxDisk !== null) await this.turn;
    if (this.shortage()) await this.enforce();
    return !this.shortage();
  }

  /** A spare that the budget would take away again is not worth making. */
  hasRoomForSpare(spareBytes: number): boolean {
    const { maxDisk, minFreeDisk } = this.settings.pool;
    const used = this.inventory.totals().bytes;
    const fits = maxDisk === null || (used < maxDisk / 2 && used + spareBytes <= maxDisk);
    return fits && this.inventory.readFreeBytes() - spareBytes > 2 * minFreeDisk;
  }

  /** Whether the pool is past a limit with these bytes, which are written and not yet counted. */
  wouldRunShort(uncounted: number): boolean {
    const { maxDisk } = this.settings.pool;
    return (
      this.shortage() !== null || (maxDisk !== null && this.inventory.totals().bytes + uncounted > maxDisk)
    );
  }

  /** In the background. The task folder of `latest` is not evicted for the count. */
  enforceSoon(latest?: string): void {
    void this.enforce(latest);
  }

  /** Never rejects. One pass runs at a time. */
  enforce(latest?: string): Promise<void> {
    const pass = async (): Promise<void> => {
      await this.keepCount(latest);
      await this.inventory.settleSpares();
      await this.keepBytes();
    };
    return (this.turn = this.turn
      .then(pass)
      .catch((err: unknown) => this.log.warn('The disk budget could not be applied', { err })));
  }

  async settle(): Promise<void> {
    await this.turn;
  }

  readiness(): Readiness {
    const { maxWorkspaces, maxDisk, minFreeDisk } = this.settings.pool;
    const { containers, ...totals } = this.inventory.totals();
    const cause = this.shortage(totals.freeBytes);
    const details = {
      copies: containers,
      ...totals,
      maxCopies: maxWorkspaces,
      maxBytes: maxDisk,
      minFreeBytes: minFreeDisk,
    };
    return { ready: !cause, ...(cause && { cause }), details };
  }

  /** Why no task may be taken, or null. */
  shortage(freeBytes: number | null = this.inventory.readFreeBytes()): string | null {
    const { maxDisk, minFreeDisk } = this.settings.pool;
    const { bytes: used, mirrorBytes } = this.inventory.totals();
    const fix = '"cpa workspace list" shows what is kept and why.';
    if (freeBytes !== null && freeBytes < minFreeDisk) {
      return `The pool's disk has ${bytes(freeBytes)} free, below the floor of ${bytes(minFreeDisk)} (CONTROL_PLANE_AGENT_MIN_FREE_DISK). ${fix}`;
    }
    return maxDisk !== null && used > maxDisk
      ? `The pool holds ${bytes(used)} on disk, over its budget of ${bytes(maxDisk)} (CONTROL_PLANE_AGENT_MAX_DISK). Its mirrors take ${bytes(mirrorBytes)} of that. ${fix}`
      : null;
  }

  private async keepCount(latest?: string): Promise<void> {
    const idleOf = (repository: string): number =>
      this.idle().filter((entry) => entry.repository === repository).length;
    for (const entry of this.idle().filter(mayGo)) {
      if (entry.publicId !== latest && idleOf(entry.repository) > this.settings.pool.maxWorkspaces)
        await this.evict(entry, true);
    }
  }

  private async keepBytes(): Promise<void> {
    const isShort = async (): Promise<boolean> => {
      if (this.settings.pool.maxDisk !== null) await this.inventory.measure(false);
      if (this.shortage()) await this.scratch.settle();
      return this.shortage() !== null;
    };
    if (!(await isShort())) return;
    this.inventory.rescan();
    const steps = [
      () => this.scratch.sweep(),
      ...this.inventory.spareDisposals(),
      ...this.idle().map((entry) => () => this.evict(entry, false)),
      ...this.idle().map((entry) => () => this.strip(entry.publicId)),
    ];
    for (const step of steps) {
      await step();
      if (!(await isShort())) return;
    }
  }

  private idle(): TaskFolderEntry[] {
    return this.inventory.list().filter(({ publicId }) => !this.locks.running.has(publicId));
  }

  private async evict(candidate: TaskFolderEntry, recycle: boolean): Promise<void> {
    if (!mayGo(candidate)) return;
    const { publicId } = candidate;
    await this.withIdle(publicId, async (taskFolder, entry) => {
      entry.keptAt = Date.now();
      if ((await this.removal.whyKept(taskFolder)).length > 0) return;
      await this.removal.remove(taskFolder, recycle);
      this.log.info('An idle copy was removed', { task: publicId });
    });
  }

  private async strip(publicId: string): Promise<void> {
    if (this.idle().find((entry) => entry.publicId === publicId)?.stripped !== false) return;
    await this.withIdle(publicId, async (taskFolder, entry) => {
      Object.assign(entry, { stripped: true, bytes: null });
      for (const copy of taskFolder.copies.filter(({ present }) => present)) {
        const { ignored } = await this.stagingRepositories.with(copy.store, {}, (staging) =>
          takeSnapshot(staging, copy, 'disk'),
        );
        for (const path of ignored) await this.scratch.discard(join(copy.path, path));
      }
      this.log.info('An idle copy gave up its ignored files', { task: publicId });
    });
  }

  private async withIdle(
    publicId: string,
    work: (taskFolder: TaskFolder, entry: TaskFolderEntry) => Promise<void>,
  ): Promise<void> {
    try {
      await this.locks.whileIdle(publicId, async () => {
        const taskFolder = await this.taskFolders.load(publicId);
        this.inventory.touch(publicId);
        const entry = this.inventory.list().find((each) => each.publicId === publicId);
        if (taskFolder?.exists && entry) await work(taskFolder, entry);
      });
    } catch (err) {
      this.log.warn('An idle copy could not be tidied', { task: publicId, err });
    }
    this.inventory.touch(publicId);
  }
}
