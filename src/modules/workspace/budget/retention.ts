import { rmSync } from 'node:fs';
import { lstat, readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { paced } from '../../concurrency/paced.js';
import { DAY_MS } from '../../concurrency/timers.js';
import { Settings } from '../../config/settings.js';
import { ifMissing } from '../../errors/errors.js';
import { entryAt, namesIn } from '../../git/plain-file.js';
import { worktreesOf } from '../../git/worktrees.js';
import { Log } from '../../logging/log.js';
import { MirrorRegistry } from '../../mirror/mirror-registry.js';
import { ScratchSpace } from '../../mirror/scratch-space.js';
import { branchOf, isPublicId, PoolLayout } from '../pool-layout.js';
import { TaskLocks } from '../task-folder/task-locks.js';
import type { TaskRecord } from '../task-folder/task-record.js';
import { Inventory } from './inventory.js';

/** The newest tasks are remembered, since a review may send them back. */
const REMEMBERED = 100;

/**
 * Forgets old tasks whose copy is gone and whose work is all on the forge: their record, their lock file and their
 * refs in the mirror. One that comes back goes on from the forge's branch, as it would on any other runner.
 */
@Injectable()
export class PoolRetention {
  constructor(
    private readonly layout: PoolLayout,
    private readonly inventory: Inventory,
    private readonly locks: TaskLocks,
    private readonly mirrors: MirrorRegistry,
    private readonly scratch: ScratchSpace,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  async sweep(signal: AbortSignal): Promise<void> {
    const records = await tasksIn(this.layout.records, '.json');
    const locks = await tasksIn(this.layout.locks, '.lock');
    const cutoff = Date.now() - this.settings.agent.logRetentionDays * DAY_MS;
    const old = [...new Map([...locks, ...records])]
      .sort(([, one], [, other]) => other - one)
      .filter(([, changed], place) => place >= REMEMBERED || changed < cutoff);
    for await (const [publicId] of paced(old)) {
      if (signal.aborted) return;
      await this.forget(publicId).catch((err: unknown) =>
        this.log.warn('An old task could not be forgotten', { task: publicId, err }),
      );
    }
  }

  /** The daemon's own files about task folders that a person or a killed process has removed. */
  async dropLeftovers(): Promise<void> {
    for (const publicId of namesIn(this.layout.states)) {
      const isLeft = (): boolean => !entryAt(this.layout.taskFolder(publicId));
      if (isLeft())
        await this.locks.whileIdle(publicId, () =>
          isLeft() ? this.scratch.discard(join(this.layout.states, publicId)) : undefined,
        );
    }
  }

  private async forget(publicId: string): Promise<void> {
    if (!this.deletions(publicId)) return;
    await this.locks.whileIdle(publicId, async (lock) => {
      const deletions = this.deletions(publicId);
      if (!deletions) return;
      for (const deletion of deletions) await deletion();
      lock.deleteFile();
    });
  }

  /** Null while something of the task must stay. The record goes last: without it, a branch would pass for new work. */
  private deletions(publicId: string): (() => Promise<void> | void)[] | null {
    const file = this.layout.record(publicId);
    if (entryAt(this.layout.entry(publicId))) return null;
    if (!entryAt(file)) return [];
    const record = this.inventory.recordOf(publicId);
    if (!record || isNeeded(record)) return null;
    const { gitDir } = record.mirror;
    const mirror = this.mirrors.opened().find((each) => this.layout.describe(each).gitDir === gitDir);
    if (!mirror || isCheckedOut(mirror.gitDir, branchOf(publicId))) return null;

    const branch = `refs/heads/${branchOf(publicId)}`;
    const { tip, forkPoint, published } = record;
    // With no forge, the mirror's branch is the only place where the work is.
    const isSaved = published ? mirror.forge !== null && tip === published : tip === forkPoint;
    if (!isSaved || (mirror.refs.read(branch) ?? tip) !== tip) return null;
    const tracking = mirror.forge ? [`refs/remotes/${mirror.forge.remote}/${branchOf(publicId)}`] : [];
    return [...[branch, ...tracking].map((ref) => () => mirror.deleteRef(ref)), () => rmSync(file)];
  }
}

/** Whether the record knows what the forge cannot tell: of work that waits, or of history that a person removed. */
function isNeeded({ finished, hold, restore, savedRefs, purged = [], dropped = [] }: TaskRecord): boolean {
  return (
    Boolean(finished?.pushOwed || hold || restore) || savedRefs.length + purged.length + dropped.length > 0
  );
}

/** An operator's repository may be one in which people work. */
function isCheckedOut(gitDir: string, branch: string): boolean {
  return worktreesOf(gitDir).some((worktree) => worktree.isOn(branch) || worktree.returnsTo(branch));
}

/** The tasks that have a file in the folder, with the time of its last change. */
async function tasksIn(folder: string, suffix: string): Promise<Map<string, number>> {
  const found = new Map<string, number>();
  for (const name of (await readdir(folder).catch(ifMissing)) ?? []) {
    const publicId = basename(name, suffix);
    const stats =
      publicId !== name && isPublicId(publicId) && (await lstat(join(folder, name)).catch(ifMissing));
    if (stats) found.set(publicId, stats.mtimeMs);
  }
  return found;
}
