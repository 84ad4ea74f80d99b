import { Injectable } from '@nestjs/common';
import { allFinished } from '../../mirror/abortable.js';
import type { Mirror } from '../../mirror/mirror.js';
import { readGitlinks } from '../../neighbour/gitlinks.js';
import { NeighbourPins } from '../../neighbour/neighbour-pins.js';
import { NO_PINS, type Pins } from '../../neighbour/pin.js';
import { SubmodulePins } from '../../neighbour/submodule-pins.js';
import type { Copy } from '../copy/copy.js';
import { baseFileReader } from '../describe-workspace.js';
import { Lending, settleLoan } from '../prepared/lending.js';
import type { AcquireRequest, SetupRun } from '../workspace-types.js';
import { forgeBranch } from './catch-up.js';
import { PinnedCopies } from './pinned-copies.js';
import { pinRef, Placement } from './placement.js';
import type { TaskFolder } from './task-folder.js';

/** Decides which trees a task folder holds, and has them placed side by side. */
@Injectable()
export class Arrangement {
  constructor(
    private readonly placement: Placement,
    private readonly neighbours: NeighbourPins,
    private readonly submodules: SubmodulePins,
    private readonly pinned: PinnedCopies,
    private readonly lending: Lending,
  ) {}

  /** Places the copy and its neighbours, in a prepared spare where one fits. */
  async fill(
    taskFolder: TaskFolder,
    mirror: Mirror,
    request: AcquireRequest,
    configured: Promise<Pins>,
  ): Promise<{ notes: string[]; setupAhead: SetupRun | null }> {
    const loan = await this.lending.lend(taskFolder, mirror, request);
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
    return { notes: arranged.flatMap(({ notes }) => notes), setupAhead: settleLoan(taskFolder, loan) };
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
}
