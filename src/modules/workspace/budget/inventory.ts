import { statfsSync } from 'node:fs';
import { Injectable } from '@nestjs/common';
import { hasCode } from '../../errors/errors.js';
import { entryAt } from '../../git/plain-file.js';
import { sizeOf } from '../../process/linux/file-trees.js';
import { TaskFolders } from '../task-folder/task-folders.js';
import { TaskLocks } from '../task-folder/task-locks.js';
import type { TaskRecord } from '../task-folder/task-record.js';
import { isPublicId, PoolLayout } from '../pool-layout.js';
import { Shelf } from '../prepared/shelf.js';
import { Sweeper } from '../prepared/sweeper.js';
import { readStored } from '../stored-json.js';
import { Spares } from '../trees/spares.js';

export interface TaskFolderEntry {
  readonly publicId: string;
  /** Tells one repository's task folders from another's. */
  readonly repository: string;
  readonly lastUsedAt: number;
  readonly owed: boolean;
  /** Null until it has been measured. */
  bytes: number | null;
  /** When it was last found to hold unsaved work. */
  keptAt: number | null;
  /** Whether it has given up its ignored files. */
  stripped: boolean;
}

export interface Totals {
  readonly containers: number;
  readonly spares: number;
  /** Of task folders, spares and mirrors. */
  readonly bytes: number;
  readonly mirrorBytes: number;
  readonly freeBytes: number | null;
}

/** What is in the pool, held in memory so that probes and budgets need not walk the disk. */
@Injectable()
export class Inventory {
  private readonly entries = new Map<string, TaskFolderEntry>();
  private spareBytes = new Map<string, number | null>();
  private mirrorBytes = 0;
  private freeBytes: number | null = null;

  constructor(
    private readonly layout: PoolLayout,
    private readonly taskFolders: TaskFolders,
    private readonly locks: TaskLocks,
    private readonly spares: Spares,
    private readonly shelf: Shelf,
    private readonly sweeper: Sweeper,
  ) {}

  /** Least recently used first. */
  list(): TaskFolderEntry[] {
    return [...this.entries.values()].sort((one, other) => one.lastUsedAt - other.lastUsedAt);
  }

  totals(): Totals {
    const sizes = [...this.list().map(({ bytes }) => bytes), ...this.spareBytes.values()];
    const { mirrorBytes, freeBytes } = this;
    const bytes = sizes.reduce<number>((sum, size) => sum + (size ?? 0), mirrorBytes);
    return { containers: this.entries.size, spares: this.spareBytes.size, bytes, mirrorBytes, freeBytes };
  }

  recordOf(publicId: string): TaskRecord | null {
    try {
      return readStored(this.layout.record(publicId));
    } catch (error) {
      if (hasCode(error, 'record_unreadable')) return null;
      throw error;
    }
  }

  /** Reads one task again. What was known of its task folder stands if it has not been used since. */
  touch(publicId: string): void {
    const folder = isPublicId(publicId) ? entryAt(this.layout.taskFolder(publicId)) : undefined;
    if (!folder || !this.taskFolders.recognises(publicId)) return void this.entries.delete(publicId);
    const record = this.recordOf(publicId);
    const lastUsedAt = record?.lastUsedAt ?? folder.mtimeMs;
    const known = this.entries.get(publicId);
    const found = known?.lastUsedAt === lastUsedAt ? known : { bytes: null, keptAt: null, stripped: false };
    this.entries.set(publicId, {
      ...found,
      publicId,
      repository: record?.mirror.gitDir ?? '',
      lastUsedAt,
      owed: record?.finished?.pushOwed ?? false,
    });
  }

  /** Finds what other processes and people have added or removed. */
  rescan(): void {
    for (const publicId of new Set([...this.entries.keys(), ...this.layout.folders()])) this.touch(publicId);
    this.listSpares();
    this.readFreeBytes();
  }

  listSpares(): void {
    this.spareBytes = new Map([
      ...this.spares.list().map((spare) => [spare, this.spareBytes.get(spare) ?? null] as const),
      ...this.shelf.unlent().map((spare) => [spare.folder, spare.read()?.bytes ?? 0] as const),
    ]);
  }

  /** Waits for the trees that are being scrubbed, and counts them. */
  async settleSpares(): Promise<void> {
    await this.spares.settle();
    this.listSpares();
  }

  /** A step for each spare that gives it up, the cheapest to make again first. */
  spareDisposals(): (() => Promise<void>)[] {
    return [
      ...this.spares.list().map((spare) => () => this.spares.discard(spare)),
      ...this.shelf.waiting().map(
        ({ spare }) =>
          () =>
            this.shelf.discardIfWaiting(spare),
      ),
      ...this.sweeper.disowned().map((spare) => () => this.shelf.discard(spare)),
    ].map((discard) => () => discard().then(() => this.listSpares()));
  }

  /** The prepared spares that a task could take now. */
  countPrepared(): number {
    return this.shelf.waiting().filter(({ record }) => record.lost.length === 0).length;
  }

  readFreeBytes(): number {
    const { bavail, bsize } = statfsSync(this.layout.root);
    return (this.freeBytes = bavail * bsize);
  }

  /** Measures what has not been measured, with `running` the mirrors and the task folders in use too, and with `idle` all others. */
  async measure(running: boolean, idle = false): Promise<void> {
    // With the slash, a link to the folder is followed.
    if (running || this.mirrorBytes === 0) this.mirrorBytes = await sizeOf(`${this.layout.mirrors}/`);
    for (const { publicId, bytes } of this.list()) {
      if (this.locks.running.has(publicId) ? !running : bytes !== null && !idle) continue;
      const { path, stateDir, spare } = this.layout.locate(publicId);
      const measured = await (spare ? sizeOf(spare) : sizeOf(path, stateDir));
      const entry = this.entries.get(publicId);
      if (entry) entry.bytes = measured;
    }
    this.listSpares();
    for (const [spare, bytes] of this.spareBytes) {
      const measured = bytes ?? (await sizeOf(spare));
      if (this.spareBytes.has(spare)) this.spareBytes.set(spare, measured);
    }
  }
}
