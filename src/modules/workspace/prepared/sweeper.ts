import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { Settings } from '../../config/settings.js';
import { entryAt, namesIn } from '../../git/plain-file.js';
import { Log } from '../../logging/log.js';
import { PoolLayout } from '../pool-layout.js';
import { isOutdated, type PreparedSpare } from './prepared-spare.js';
import { Shelf } from './shelf.js';

/** Longer than any look at the pool takes, so that a link on the move is not taken for a deleted one. */
const SETTLED_MS = 60_000;
/** A person who moves a task's link out of the pool may mean to keep its files, which stay behind. */
const GRACE_MS = 86_400_000;

/** Drops the prepared spares that no task will have again. */
@Injectable()
export class Sweeper {
  constructor(
    private readonly layout: PoolLayout,
    private readonly shelf: Shelf,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  /** The old ones, those that a dead process held, and those that have long had no link. */
  async sweep(): Promise<void> {
    const { spares, setupAhead } = this.settings.pool;
    for (const { spare, record } of this.shelf.waiting())
      if (isOutdated(record) || !spares || setupAhead === 'off') await this.shelf.discardIfWaiting(spare);
    for (const spare of this.shelf.all()) {
      if (this.shelf.isAbandoned(spare)) await this.shelf.discard(spare);
      else if (!spare.read()) await this.shelf.discardIfWaiting(spare);
      if (this.isDisowned(spare)) await this.expire(spare);
      else rmSync(markOf(spare), { force: true });
    }
  }

  /** Those whose link a person has taken away. */
  disowned(): PreparedSpare[] {
    return this.shelf.all().filter((spare) => this.isDisowned(spare));
  }

  private async expire(spare: PreparedSpare): Promise<void> {
    const mark = entryAt(markOf(spare));
    if (!mark) {
      writeFileSync(markOf(spare), '');
      this.log.warn("A task folder's link is gone. Its files go in a day, or when the disk is short", {
        path: this.layout.inSpare(spare.folder).path,
      });
    } else if (Date.now() - mark.mtimeMs > GRACE_MS) await this.shelf.discard(spare);
  }

  private isDisowned(spare: PreparedSpare): boolean {
    const { folder } = spare;
    if (this.shelf.isUnlent(spare)) return false;
    const isLent = namesIn(this.layout.root).some((name) => this.layout.locate(name).spare === folder);
    const isSettled = Date.now() - (entryAt(folder)?.ctimeMs ?? Date.now()) > SETTLED_MS;
    return !isLent && (isSettled || !!entryAt(markOf(spare)));
  }
}

function markOf({ folder }: PreparedSpare): string {
  return join(folder, 'disowned');
}
