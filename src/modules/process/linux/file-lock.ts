import { spawnSync } from 'node:child_process';
import { closeSync, fstatSync, mkdirSync, openSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../../errors/errors.js';
import { RunFailure } from '../../errors/failure-table.js';

const HELD_ELSEWHERE = 75;

/**
 * An exclusive `flock(2)`. It excludes any program that locks the same file, and dies with this process.
 * `flock(1)` takes it on a descriptor that stays open here, and that no later child inherits.
 */
export class FileLock {
  private constructor(
    private readonly path: string,
    private descriptor: number | null,
  ) {}

  /** Answers null when another holder has not let go within `waitSeconds`. */
  static async take(path: string, waitSeconds = 0, signal?: AbortSignal): Promise<FileLock | null> {
    mkdirSync(dirname(path), { recursive: true });
    const lock = new FileLock(path, openSync(path, 'a'));
    try {
      const args = ['-x', '-E', `${HELD_ELSEWHERE}`, '-w', `${waitSeconds}`, '0'];
      const { execa } = await import('execa');
      // Execa's types know only the standard descriptors.
      const options = { stdin: lock.descriptor as 0, cancelSignal: signal, reject: false };
      const { exitCode, stderr, code } = await execa('flock', args, options);
      if (exitCode === 0 && lock.isInPlace()) return lock;
      if (exitCode !== 0 && exitCode !== HELD_ELSEWHERE)
        throw new Error(stderr || code || `it ended with status ${exitCode}`);
      lock.release();
      if (exitCode === HELD_ELSEWHERE) return null;
    } catch (cause) {
      lock.release();
      signal?.throwIfAborted();
      const message = `flock cannot lock ${path}: ${messageOf(cause)}. It needs util-linux and a file system with locks.`;
      throw new RunFailure('lock_unusable', message, { cause });
    }
    // Its last holder has deleted the file, and a lock on that one excludes nobody.
    return FileLock.take(path, waitSeconds, signal);
  }

  /** Asks with a shared lock, so that two who ask at once do not take each other for the holder. */
  static isHeld(path: string): boolean {
    // Every operator's command asks this, and would start 90 ms later if it loaded execa.
    return (
      spawnSync('flock', ['-s', '-n', '-E', `${HELD_ELSEWHERE}`, path, 'true']).status === HELD_ELSEWHERE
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
