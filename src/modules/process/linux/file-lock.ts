import { closeSync, fstatSync, mkdirSync, openSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { RunFailure } from '../../errors/failure-table.js';
import { libcCall } from './libc.js';

const LOCK_SH = 1;
const LOCK_EX = 2;
const LOCK_NB = 4;
const RETRY_MS = 20;

const flock = libcCall('int flock(int, int)');

/** An exclusive `flock(2)`. It excludes any program that locks the same file, and dies with this process. */
export class FileLock {
  private constructor(
    private readonly path: string,
    private descriptor: number | null,
  ) {}

  /** Answers null when another holder has not let go within `waitSeconds`. */
  static async take(path: string, waitSeconds = 0, signal?: AbortSignal): Promise<FileLock | null> {
    const deadline = performance.now() + waitSeconds * 1000;
    for (;;) {
      signal?.throwIfAborted();
      mkdirSync(dirname(path), { recursive: true });
      const lock = FileLock.tryOnce(path, 'a', LOCK_EX);
      if (lock?.isInPlace()) return lock;
      // Its last holder has deleted the file, and a lock on that one excludes nobody.
      if (lock) lock.release();
      else if (performance.now() < deadline) await sleep(RETRY_MS);
      else return null;
    }
  }

  /** Asks with a shared lock, so that two who ask at once do not take each other for the holder. */
  static isHeld(path: string): boolean {
    const lock = FileLock.tryOnce(path, 'r', LOCK_SH);
    lock?.release();
    return lock === null;
  }

  private static tryOnce(path: string, flags: 'a' | 'r', mode: number): FileLock | null {
    const descriptor = openSync(path, flags);
    const result = flock(descriptor, mode | LOCK_NB);
    if (result === 0) return new FileLock(path, descriptor);
    closeSync(descriptor);
    if (result === 'EAGAIN') return null;
    throw new RunFailure(
      'lock_unusable',
      `${path} cannot be locked (${result}). It needs a file system with locks.`,
    );
  }

  release(): void {
    if (this.descriptor !== null) closeSync(this.descriptor);
    this.descriptor = null;
  }

  /** Deletes the file. Another process can take the lock from then on, so it is the holder's last step. */
  deleteFile(): void {
    rmSync(this.path, { force: true });
  }

  private isInPlace(): boolean {
    const { ino } = statSync(this.path, { throwIfNoEntry: false }) ?? {};
    return this.descriptor !== null && fstatSync(this.descriptor).ino === ino;
  }
}
