import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, renameSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { ifMissing } from '../errors/errors.js';
import { poolFolders } from '../config/folders.js';
import { Log } from '../logging/log.js';
import { Settings } from '../config/settings.js';
import { FileLock } from '../process/linux/file-lock.js';
import { deleteTree } from '../process/linux/file-trees.js';

const GATHER_MS = 1000;
const MOST_GATHERED = 200;

/**
 * This process's own folder in the pool, for everything half made or half deleted. Things enter and leave
 * it by rename, so whatever a killed process leaves there is rubbish, and the next sweep deletes it.
 */
@Injectable()
export class ScratchSpace implements OnApplicationShutdown {
  /** Tells this process from the others that use the pool. */
  readonly id = randomUUID();
  private readonly parent: string;
  private readonly own: string;
  private readonly deletions = new Set<Promise<void>>();
  private lock: Promise<FileLock | null> | undefined;
  private readonly dropped: string[] = [];
  private timer: NodeJS.Timeout | undefined;
  private count = 0;

  constructor(
    settings: Settings,
    private readonly log: Log,
  ) {
    this.parent = join(poolFolders(settings).root, '.scratch');
    this.own = join(this.parent, this.id);
  }

  /** A path here at which nothing lies yet. */
  async path(): Promise<string> {
    this.lock ??= FileLock.take(`${this.own}.lock`).catch((error) => {
      this.lock = undefined;
      throw error;
    });
    await this.lock;
    mkdirSync(this.own, { recursive: true, mode: 0o700 });
    return join(this.own, `${++this.count}`);
  }

  /** Whether the process with that id had yet to end at the last sweep. */
  isAlive(id: string): boolean {
    return existsSync(join(this.parent, id));
  }

  /** Lends `work` an empty folder for a few small files. */
  async with<Result>(work: (folder: string) => Promise<Result>): Promise<Result> {
    const folder = await this.path();
    mkdirSync(folder);
    try {
      return await work(folder);
    } finally {
      this.drop(folder);
    }
  }

  /** Moves something here in one step, and answers its new path. */
  async take(path: string | Buffer): Promise<string> {
    const taken = await this.path();
    renameSync(path, taken);
    return taken;
  }

  /** Deletes a folder that lies here. Such folders are gathered for a moment, so that one process deletes many. */
  drop(folder: string): void {
    this.dropped.push(folder);
    if (this.dropped.length >= MOST_GATHERED) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), GATHER_MS).unref();
  }

  /** Takes a tree of any size away at once, and deletes it in the background. */
  async discard(path: string | Buffer): Promise<void> {
    const taken = await this.take(path).catch(ifMissing);
    if (taken) this.drop(taken);
  }

  /** Deletes all that has been dropped, and waits for it. */
  async settle(): Promise<void> {
    this.flush();
    await Promise.all(this.deletions);
  }

  /** Deletes what dead processes left. */
  async sweep(): Promise<void> {
    const entries = (await readdir(this.parent, { withFileTypes: true }).catch(ifMissing)) ?? [];
    for (const entry of entries) {
      const folder = join(this.parent, entry.name);
      const lock = entry.isDirectory() && folder !== this.own && (await FileLock.take(`${folder}.lock`));
      if (lock) await this.remove(folder, lock);
    }
  }

  async onApplicationShutdown(): Promise<void> {
    await this.settle();
    const lock = await this.lock?.catch(() => null);
    this.lock = undefined;
    if (lock) await this.remove(this.own, lock);
  }

  private async remove(folder: string, lock: FileLock): Promise<void> {
    this.track(deleteTree(folder).then(() => rm(`${folder}.lock`, { force: true })));
    await this.settle();
    lock.release();
  }

  private flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.dropped.length > 0) this.track(deleteTree(...this.dropped.splice(0)));
  }

  private track(deletion: Promise<void>): void {
    const tracked = deletion
      .catch((err: unknown) => this.log.warn('A scratch folder could not be deleted', { err }))
      .finally(() => this.deletions.delete(tracked));
    this.deletions.add(tracked);
  }
}
