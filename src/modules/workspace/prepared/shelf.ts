import { createHash, randomBytes } from 'node:crypto';
import { mkdirSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import type { RepositoryConfig } from '../../config/profile.js';
import { Settings } from '../../config/settings.js';
import { whyNotAhead } from '../../config/setup-ahead.js';
import { hasCode } from '../../errors/errors.js';
import { entryAt, namesIn } from '../../git/plain-file.js';
import type { MirrorStore } from '../../mirror/mirror-store.js';
import { ScratchSpace } from '../../mirror/scratch-space.js';
import { allowedEnvironment } from '../../process/environment.js';
import { PoolLayout } from '../pool-layout.js';
import { PARTS, PreparedSpare, type SpareRecord } from './prepared-spare.js';

const HELD = 'held-';
/** These differ from one terminal to the next, and change no install. */
const OF_THE_TERMINAL = /^(TERM|SHELL|LANG|LANGUAGE|LC_\w+|LOGNAME)$/;

export interface Shelved {
  readonly spare: PreparedSpare;
  readonly record: SpareRecord;
}

/**
 * Says who has each prepared spare. Its one link is `ready`, or `held-<process>` while that process works on it, or a
 * task's name in the pool. Each step is a rename, so only one process wins it, and what a dead one held is rubbish.
 */
@Injectable()
export class Shelf {
  private readonly conditions: string;

  constructor(
    private readonly layout: PoolLayout,
    private readonly scratch: ScratchSpace,
    settings: Settings,
  ) {
    const { environment, agent, pool, forge, runner } = settings;
    const variables = Object.entries(allowedEnvironment(environment, agent.passEnv));
    const relevant = variables.filter(([name]) => !OF_THE_TERMINAL.test(name)).sort();
    const { sandbox, sandboxReadable, sandboxWritable, sandboxHidden } = agent;
    const shown = [sandbox, sandboxReadable, sandboxWritable, sandboxHidden];
    const ahead = [whyNotAhead(settings), runner.services];
    this.conditions = JSON.stringify([
      relevant,
      shown,
      ahead,
      pool.keepPaths,
      forge.committer,
      process.version,
    ]);
  }

  /** A spare serves only where `setup` would meet what it met there. */
  keyOf(mirror: MirrorStore, { directory, baseRef }: RepositoryConfig): string {
    const parts = [this.layout.root, mirror.gitDir, directory, baseRef, this.conditions];
    return createHash('sha256').update(parts.join('\0')).digest('hex').slice(0, 16);
  }

  at(folder: string): PreparedSpare {
    return new PreparedSpare(this.layout, folder);
  }

  /** Those that no task has and no process works on. */
  waiting(key?: string): Shelved[] {
    return this.all().flatMap((spare) => {
      const record = entryAt(spare.readyLink) && spare.read();
      return record && (key ?? record.key) === record.key ? { spare, record } : [];
    });
  }

  /** Those that no task has. */
  unlent(): PreparedSpare[] {
    return this.all().filter((spare) => this.isUnlent(spare));
  }

  /** A new one, which this process holds. */
  async create(): Promise<PreparedSpare> {
    const spare = this.at(join(this.layout.prepared, randomBytes(4).toString('hex')));
    const draft = await this.scratch.path();
    for (const part of PARTS)
      mkdirSync(join(draft, part), { recursive: true, mode: part === 'work' ? 0o777 : 0o700 });
    symlinkSync(this.layout.linkTo(spare.folder), join(draft, HELD + this.scratch.id));
    mkdirSync(this.layout.prepared, { recursive: true });
    renameSync(draft, spare.folder);
    return spare;
  }

  /** False when another has been quicker. */
  async hold(spare: PreparedSpare, link = spare.readyLink): Promise<boolean> {
    await this.scratch.path();
    try {
      renameSync(link, this.heldLink(spare));
      return true;
    } catch (error) {
      if (hasCode(error, 'ENOENT')) return false;
      throw error;
    }
  }

  put(spare: PreparedSpare): void {
    renameSync(this.heldLink(spare), spare.readyLink);
  }

  lend(spare: PreparedSpare, publicId: string): void {
    renameSync(this.heldLink(spare), this.layout.entry(publicId));
  }

  takeBack(spare: PreparedSpare, publicId: string): Promise<boolean> {
    return this.hold(spare, this.layout.entry(publicId));
  }

  /** For a task whose spare a person has deleted. */
  unlink(publicId: string): Promise<void> {
    return this.scratch.discard(this.layout.entry(publicId));
  }

  /** For one that this process holds. */
  discard({ folder }: PreparedSpare): Promise<void> {
    return this.scratch.discard(folder);
  }

  async discardIfWaiting(spare: PreparedSpare): Promise<void> {
    if (await this.hold(spare)) await this.discard(spare);
  }

  isUnlent(spare: PreparedSpare): boolean {
    return !!linkIn(spare);
  }

  /** Whether the process that holds it has died. */
  isAbandoned(spare: PreparedSpare): boolean {
    const link = linkIn(spare);
    return !!link?.startsWith(HELD) && !this.scratch.isAlive(link.slice(HELD.length));
  }

  all(): PreparedSpare[] {
    return namesIn(this.layout.prepared).map((name) => this.at(join(this.layout.prepared, name)));
  }

  private heldLink({ folder }: PreparedSpare): string {
    return join(folder, HELD + this.scratch.id);
  }
}

function linkIn({ folder }: PreparedSpare): string | undefined {
  return namesIn(folder).find((name) => name === 'ready' || name.startsWith(HELD));
}
