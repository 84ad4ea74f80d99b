import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { Log } from '../logging/log.js';
import { isBranchName } from '../git/ref-names.js';
import { allFinished } from '../mirror/abortable.js';
import { type Base, resolveBase } from '../mirror/base.js';
import type { Mirror } from '../mirror/mirror.js';
import { MirrorRegistry } from '../mirror/mirror-registry.js';
import { readGitlinks } from '../neighbour/gitlinks.js';
import { NeighbourPins } from '../neighbour/neighbour-pins.js';
import { NO_PINS, type Pins } from '../neighbour/pin.js';
import { SubmodulePins } from '../neighbour/submodule-pins.js';
import { BranchNotes } from './task-folder/branch-notes.js';
import { CatchUp, forgeBranch } from './task-folder/catch-up.js';
import type { TaskFolder } from './task-folder/task-folder.js';
import { PinnedCopies } from './task-folder/pinned-copies.js';
import { pinRef, Placement } from './task-folder/placement.js';
import { Reuse } from './task-folder/reuse.js';
import { TaskBranch } from './task-folder/task-branch.js';
import { TaskLocks } from './task-folder/task-locks.js';
import type { Copy } from './copy/copy.js';
import { baseFileReader, describeWorkspace } from './describe-workspace.js';
import type { Lease } from './lease.js';
import { branchOf, publicIdFault } from './pool-layout.js';
import type { AcquireRequest } from './workspace.js';
import { few, WorkspaceError } from './workspace-errors.js';

/** The way from a claimed task to a copy that an agent can start in. Whatever does not depend on another step runs beside it. */
@Injectable()
export class Preparation {
  constructor(
    private readonly mirrors: MirrorRegistry,
    private readonly locks: TaskLocks,
    private readonly branches: TaskBranch,
    private readonly reuse: Reuse,
    private readonly catchUp: CatchUp,
    private readonly branchNotes: BranchNotes,
    private readonly placement: Placement,
    private readonly neighbours: NeighbourPins,
    private readonly submodules: SubmodulePins,
    private readonly pinned: PinnedCopies,
    private readonly log: Log,
  ) {}

  async prepare(request: AcquireRequest): Promise<Lease> {
    checkNames(request);
    const { publicId, repository, baseBranch, signal } = request;
    const mirror = await this.mirrors.open(repository.source, signal);
    const fetching = resolveBase(mirror, {
      ref: baseBranch || repository.baseRef,
      branchOnly: !!baseBranch,
      taskBranch: branchOf(publicId),
      signal,
    });
    const pinning = this.neighbours.configured(request.pool, signal);
    for (const work of [fetching, pinning]) work.catch(() => undefined);

    // Taking the lock forks, which would hold up the start of the fetch.
    await setImmediate();
    const unlock = await this.locks.forRun(publicId);
    try {
      const base = await fetching;
      mirror.forge?.assertAccess();
      const taskFolder = await this.branches.open(request, mirror, base);
      taskFolder.processes = request.processes;
      if (request.runnerFileFailed) taskFolder.update({ usesBaseRunnerFile: true });
      const maySquash = taskFolder.record.gated;
      if (taskFolder.exists) await this.reuse.mend(taskFolder, mirror, repository.directory);
      const reused = taskFolder.taskCopy?.present ?? false;
      const notes = [
        ...this.staleNote(base),
        ...(await this.catchUp.withForge(taskFolder, mirror, signal)),
        ...(await this.fill(taskFolder, mirror, request, pinning)),
        ...(await this.branchNotes.of(taskFolder, signal)),
      ];
      const workspace = await describeWorkspace(taskFolder, repository, { reused, notes });
      return { workspace, taskFolder, mirror, maySquash, committed: false, unlock };
    } catch (error) {
      unlock();
      throw error;
    }
  }

  /** Places the copy and its neighbours. Answers notes. */
  private async fill(
    taskFolder: TaskFolder,
    mirror: Mirror,
    request: AcquireRequest,
    configured: Promise<Pins>,
  ): Promise<string[]> {
    const { pool, repository, signal } = request;
    const keys =
      repository.key === null ? [] : ((await request.chooseNeighbours?.(baseFileReader(taskFolder))) ?? []);
    const areInside = this.neighbours.holdsNeighboursInside(pool, repository);
    const arrange = async (found: Promise<Pins> | Pins): Promise<Pins> => {
      const { pins, notes } = await found;
      return { pins, notes: [...notes, ...(await this.pinned.arrange(taskFolder, pins, signal))] };
    };
    const insideCopy = async (): Promise<Pins> => {
      const { state } = await this.placeCopy(taskFolder, mirror, request);
      const { tip, base } = taskFolder.record;
      const gitlinks = tip === state.commit ? new Map(state.gitlinks) : await readGitlinks(mirror, tip);
      const pinning = { mirror, commit: base, gitlinks };
      return areInside
        ? this.neighbours.chosenInside(pool, repository, keys, pinning, signal)
        : this.submodules.of(state.path, pinning, signal);
    };
    const beside =
      repository.key === null
        ? configured
        : areInside
          ? NO_PINS
          : this.neighbours.chosen(pool, repository, keys, signal);

    const arranged = await allFinished([arrange(insideCopy()), arrange(beside)]);
    await this.pinned.dropOthers(
      taskFolder,
      arranged.flatMap(({ pins }) => pins),
    );
    return arranged.flatMap(({ notes }) => notes);
  }

  private async placeCopy(
    taskFolder: TaskFolder,
    mirror: Mirror,
    { repository, signal }: AcquireRequest,
  ): Promise<Copy> {
    const { tip, base, baseBranch, forgeTip, published } = taskFolder.record;
    const where = { kind: 'task', name: repository.directory, path: repository.directory } as const;
    const found = taskFolder.taskCopy;
    const copy = found?.present
      ? found
      : await this.placement.place(taskFolder, where, { mirror, commit: tip, trusted: base, signal });

    // The agent has no remote, so it is given what it would fetch: the base, and a branch that it must merge.
    const baseRef = `refs/heads/${baseBranch ?? 'base'}`;
    if (baseRef !== taskFolder.ref && baseRef !== copy.repository.head().ref) {
      const moved = copy.repository.refs.read(baseRef);
      if (!moved || taskFolder.isSafe(moved, copy)) copy.repository.setRef(baseRef, base);
    }
    copy.repository.setOrigin(baseBranch, base);
    if (copy === found) copy.repository.giveTags(mirror);
    if (base !== tip) await mirror.refs.write(pinRef(taskFolder, 'base'), base);
    if (forgeTip && forgeTip !== published) {
      await mirror.refs.write(pinRef(taskFolder, 'forge'), forgeTip);
      copy.repository.setRef(`refs/remotes/${forgeBranch(taskFolder)}`, forgeTip);
    }
    return copy;
  }

  private staleNote({ staleBecause, branch, commit }: Base): string[] {
    if (!staleBecause) return [];
    this.log.warn('The forge could not be read, so the base may be stale', { cause: staleBecause });
    return [
      `The forge could not be read, so the base (${branch ?? 'revision'} at ${commit.slice(0, 12)}) is the one fetched last and may be stale.`,
    ];
  }
}

function checkNames({ publicId, baseBranch }: AcquireRequest): void {
  const fault = publicIdFault(publicId);
  if (fault) throw new WorkspaceError('invalid_public_id', fault);
  if (baseBranch && !isBranchName(baseBranch)) {
    throw new WorkspaceError(
      'invalid_base_branch',
      `The task's baseBranch "${few([baseBranch])}" is not a valid branch name. Give a plain name, such as main.`,
    );
  }
}
