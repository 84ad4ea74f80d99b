import { createHash } from 'node:crypto';
import { rmSync } from 'node:fs';
import { Injectable } from '@nestjs/common';
import type { Mirror } from '../mirror/mirror.js';
import { NeighbourPins } from '../neighbour/neighbour-pins.js';
import { Inventory } from './budget/inventory.js';
import { PoolLayout } from './pool-layout.js';
import { Arrangement } from './task-folder/arrangement.js';
import { Placement } from './task-folder/placement.js';
import { TaskFolder } from './task-folder/task-folder.js';
import { TaskLocks } from './task-folder/task-locks.js';
import { newRecord } from './task-folder/task-record.js';
import type { AcquireRequest } from './workspace-types.js';

export interface TrialRequest extends Pick<
  AcquireRequest,
  'pool' | 'repository' | 'chooseNeighbours' | 'signal'
> {
  readonly mirror: Mirror;
  readonly commit: string;
  /** The branch that the commit is meant for, and its tip. */
  readonly baseBranch: string;
  readonly base: string;
}

export interface TrialCopy {
  /** Stands where a task's public id would. */
  readonly name: string;
  readonly path: string;
  readonly sandbox: TaskFolder['sandbox'];
}

/** Gives a commit a copy like a task's, with its pins, in which to try it. Nothing that is written there is kept. */
@Injectable()
export class TrialCopies {
  constructor(
    private readonly layout: PoolLayout,
    private readonly locks: TaskLocks,
    private readonly arrangement: Arrangement,
    private readonly neighbours: NeighbourPins,
    private readonly placement: Placement,
    private readonly inventory: Inventory,
  ) {}

  async with<Result>(request: TrialRequest, work: (copy: TrialCopy) => Promise<Result>): Promise<Result> {
    const { pool, repository, mirror, commit, base, baseBranch, signal } = request;
    // One name for each branch, so that the next trial clears away what a killed one has left.
    const digest = createHash('sha256').update(`${mirror.gitDir}\0${baseBranch}`).digest('hex');
    const name = `merge-checks-${digest.slice(0, 16)}`;
    const unlock = await this.locks.forRun(name);
    try {
      await this.remove(name, false);
      const origin = { repositoryKey: repository.key, requestedBase: baseBranch, baseBranch, base };
      const record = newRecord({
        ...origin,
        mirror: this.layout.describe(mirror),
        forkPoint: base,
        tip: commit,
      });
      const folder = new TaskFolder(this.layout, name, record, mirror);
      await folder.moveBranch(commit);
      const pinning = this.neighbours.configured(pool, signal);
      pinning.catch(() => undefined);
      await this.arrangement.fill(folder, mirror, { ...request, publicId: name }, pinning);
      return await work({ name, path: folder.soundCopy().path, sandbox: folder.sandbox });
    } finally {
      await this.remove(name, true).finally(unlock);
    }
  }

  private async remove(name: string, recycle: boolean): Promise<void> {
    const folder = TaskFolder.load(this.layout, name);
    if (!folder) return;
    folder.regainAccess();
    if (folder.exists) await this.placement.remove(folder, recycle);
    await folder.store.deleteRef(folder.ref);
    rmSync(this.layout.record(name), { force: true });
    this.inventory.touch(name);
  }
}
