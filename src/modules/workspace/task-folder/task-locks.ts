import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { FileLock } from '../../process/linux/file-lock.js';
import { PoolLayout } from '../pool-layout.js';
import { WorkspaceError } from '../workspace-errors.js';

/** One `flock` for each task, on the file that the Python runner locks too. */
@Injectable()
export class TaskLocks {
  private readonly runs = new Set<string>();
  private readonly chores = new Map<string, Promise<unknown>>();

  constructor(private readonly layout: PoolLayout) {}

  /** The tasks that this process is running. */
  get running(): ReadonlySet<string> {
    return this.runs;
  }

  /** Waits for this process's own housekeeping, and for nobody else. Answers the function that unlocks. */
  async forRun(publicId: string): Promise<() => void> {
    if (this.runs.has(publicId)) throw busy(publicId);
    this.runs.add(publicId);
    try {
      await this.chores.get(publicId);
      const lock = await this.take(publicId);
      if (!lock) throw busy(publicId);
      return () => {
        lock.release();
        this.runs.delete(publicId);
      };
    } catch (error) {
      this.runs.delete(publicId);
      throw error;
    }
  }

  /** Does `work` under the task's lock. Answers null, with nothing done, when the task is in use. */
  async whileIdle<Result>(
    publicId: string,
    work: (lock: FileLock) => Promise<Result> | Result,
  ): Promise<Result | null> {
    while (this.chores.has(publicId)) await this.chores.get(publicId);
    if (this.runs.has(publicId)) return null;
    const chore = this.take(publicId).then(async (lock) => {
      try {
        return lock && (await work(lock));
      } finally {
        lock?.release();
      }
    });
    const done = (): boolean => this.chores.delete(publicId);
    this.chores.set(publicId, chore.then(done, done));
    return chore;
  }

  private take(publicId: string): Promise<FileLock | null> {
    return FileLock.take(join(this.layout.locks, `${publicId}.lock`));
  }
}

export function busy(publicId: string): WorkspaceError {
  return new WorkspaceError('workspace_busy', `Another process is working in the copy of ${publicId}.`);
}
