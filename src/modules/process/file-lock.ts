import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync } from 'node:fs';
import { dirname } from 'node:path';
import { CodedError, messageOf } from '../errors/errors.js';

const HELD_ELSEWHERE = 75;

/**
 * An exclusive `flock(2)`. It excludes any program that locks the same file, and dies with this process.
 * `flock(1)` takes it on a descriptor that stays open here, and that no later child inherits.
 */
export class FileLock {
  private constructor(private descriptor: number | null) {}

  /** Answers null when another holder has not let go within `waitSeconds`. */
  static async take(path: string, waitSeconds = 0, signal?: AbortSignal): Promise<FileLock | null> {
    mkdirSync(dirname(path), { recursive: true });
    const lock = new FileLock(openSync(path, 'a'));
    try {
      const args = ['-x', '-E', `${HELD_ELSEWHERE}`, '-w', `${waitSeconds}`, '3'];
      const child = spawn('flock', args, { stdio: ['ignore', 'ignore', 'ignore', lock.descriptor], signal });
      const [status] = (await once(child, 'exit')) as [number | null];
      if (status === 0) return lock;
      if (status !== HELD_ELSEWHERE) throw new Error(`it ended with status ${status}`);
      lock.release();
      return null;
    } catch (cause) {
      lock.release();
      signal?.throwIfAborted();
      const message = `flock cannot lock ${path}: ${messageOf(cause)}. It needs util-linux and a file system with locks.`;
      throw new CodedError('lock_unusable', message, { cause });
    }
  }

  release(): void {
    if (this.descriptor !== null) closeSync(this.descriptor);
    this.descriptor = null;
  }
}
