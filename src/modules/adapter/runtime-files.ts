import { existsSync } from 'node:fs';
import { lstat, mkdir, mkdtemp, readdir, rm, rmdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { Injectable, type OnApplicationBootstrap } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { DAY_MS } from '../concurrency/timers.js';
import { hasCode, ifMissing } from '../errors/errors.js';
import { RunnerPaths } from '../config/folders.js';
import { Log } from '../logging/log.js';
import { Settings } from '../config/settings.js';
import { Executor } from './executor.js';

const ALL_LOGS_BYTES = 1024 ** 3;

/** An untrusted name as one segment of a path: not hidden, and at most 120 characters. */
export function safeName(name: string): string {
  const plain = name.normalize('NFKC').replace(/[^\p{L}\p{N}._-]|^\./gu, '_');
  const characters = [...plain].slice(0, 120);
  while (Buffer.byteLength(characters.join('')) > 200) characters.pop();
  return characters.join('') || '_';
}

/** The adapter's part of the runtime folder: task inputs, the scratch folders of turns, and raw logs. */
@Injectable()
export class RuntimeFiles implements OnApplicationBootstrap {
  readonly logs: string;
  private readonly root: string;
  private readonly turns: string;

  constructor(
    private readonly settings: Settings,
    private readonly log: Log,
    paths: RunnerPaths,
    executor: Executor,
  ) {
    this.root = paths.runtime;
    this.turns = join(this.root, '.turns');
    this.logs = join(executor.params.runtimeDir ?? this.root, 'sessions');
  }

  onApplicationBootstrap(): void {
    void this.sweep();
  }

  inputsOf(publicId: string): string {
    return join(this.root, safeName(publicId), 'inputs');
  }

  async removeInputs(publicId: string): Promise<void> {
    const folder = this.inputsOf(publicId);
    if (existsSync(folder)) await this.removeInputsAt(folder);
  }

  async makeScratch(): Promise<string> {
    await mkdir(this.turns, { recursive: true, mode: 0o700 });
    return mkdtemp(`${this.turns}/`);
  }

  /** Never throws: the sweep tries again. */
  async remove(path: string): Promise<void> {
    await rm(path, { recursive: true, force: true }).catch((err: unknown) =>
      this.log.warn('A runtime file could not be removed', { err }),
    );
  }

  /** Deletes what is past the retention time, and the oldest logs beyond the size that all may have. */
  @Interval(600_000)
  async sweep(): Promise<void> {
    const cutoff = Date.now() - this.settings.agent.logRetentionDays * DAY_MS;
    try {
      let bytes = 0;
      for (const { path, changed, size } of await newestFirst(this.logs)) {
        if (path.endsWith('.jsonl') && ((bytes += size) > ALL_LOGS_BYTES || changed < cutoff))
          await this.remove(path);
      }
      for (const { path, changed } of await newestFirst(this.turns))
        if (changed < cutoff) await this.remove(path);
      for (const { path, changed } of await newestFirst(this.root, 'inputs')) {
        if (changed < cutoff) await this.removeInputsAt(path);
      }
    } catch (err) {
      this.log.warn('The runtime folder could not be swept', { err });
    }
  }

  private async removeInputsAt(folder: string): Promise<void> {
    await this.remove(folder);
    await rmdir(dirname(folder)).catch((err: unknown) => {
      if (!hasCode(err, 'ENOENT', 'ENOTEMPTY'))
        this.log.warn('A runtime folder could not be removed', { err });
    });
  }
}

/** The entries of `folder`, or what is called `child` inside each of them. */
async function newestFirst(
  folder: string,
  child = '',
): Promise<{ path: string; changed: number; size: number }[]> {
  const found = [];
  for (const name of (await readdir(folder).catch(ifMissing)) ?? []) {
    const path = join(folder, name, child);
    const stats = await lstat(path).catch(ifMissing);
    if (stats) found.push({ path, changed: stats.mtimeMs, size: stats.size });
  }
  return found.sort((a, b) => b.changed - a.changed);
}
