import { Injectable } from '@nestjs/common';
import { Log } from '../logging/log.js';
import { isBranchName } from '../git/ref-names.js';
import { unlessAborted } from '../mirror/abortable.js';
import { type Base, resolveBase } from '../mirror/base.js';
import { MirrorRegistry } from '../mirror/mirror-registry.js';
import { NeighbourPins } from '../neighbour/neighbour-pins.js';
import { Arrangement } from './task-folder/arrangement.js';
import { BranchNotes } from './task-folder/branch-notes.js';
import { CatchUp } from './task-folder/catch-up.js';
import { Reuse } from './task-folder/reuse.js';
import { TaskBranch } from './task-folder/task-branch.js';
import { TaskLocks } from './task-folder/task-locks.js';
import { agentsFileOf } from './describe-workspace.js';
import { branchOf, publicIdFault } from './pool-layout.js';
import { Workspace } from './workspace.js';
import type { AcquireRequest, BaseChoice } from './workspace-types.js';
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
    private readonly arrangement: Arrangement,
    private readonly neighbours: NeighbourPins,
    private readonly log: Log,
  ) {}

  async fetchBase(choice: BaseChoice): Promise<Base> {
    checkNames(choice);
    const { publicId, repository, baseBranch, signal } = choice;
    return resolveBase(await this.mirrors.open(repository.source, signal), {
      ref: baseBranch || repository.baseRef,
      branchOnly: !!baseBranch,
      taskBranch: branchOf(publicId),
      signal,
    });
  }

  async prepare(request: AcquireRequest): Promise<{ workspace: Workspace; unlock: () => void }> {
    checkNames(request);
    const { publicId, repository, signal } = request;
    const mirror = await this.mirrors.open(repository.source, signal);
    const fetching = unlessAborted(request.baseFetch ?? this.fetchBase(request), signal);
    const pinning = this.neighbours.configured(request.pool, signal);
    for (const work of [fetching, pinning]) work.catch(() => undefined);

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
      const before = [...this.staleNote(base), ...(await this.catchUp.withForge(taskFolder, mirror, signal))];
      const { notes: ofPins, setupAhead } = await this.arrangement.fill(taskFolder, mirror, request, pinning);
      const notes = [...before, ...ofPins, ...(await this.branchNotes.of(taskFolder, signal))];
      const agentsMdBase = repository.key && (await agentsFileOf(mirror, taskFolder.record.forkPoint));
      const prepared = { repository, reused, notes, maySquash, agentsMdBase, setupAhead };
      return { workspace: new Workspace(taskFolder, mirror, prepared), unlock };
    } catch (error) {
      unlock();
      throw error;
    }
  }

  private staleNote({ staleBecause, branch, commit }: Base): string[] {
    if (!staleBecause) return [];
    this.log.warn('The forge could not be read, so the base may be stale', { cause: staleBecause });
    return [
      `The forge could not be read, so the base (${branch ?? 'revision'} at ${commit.slice(0, 12)}) is the one fetched last and may be stale.`,
    ];
  }
}

function checkNames({ publicId, baseBranch }: BaseChoice): void {
  const fault = publicIdFault(publicId);
  if (fault) throw new WorkspaceError('invalid_public_id', fault);
  if (baseBranch && !isBranchName(baseBranch)) {
    throw new WorkspaceError(
      'invalid_base_branch',
      `The task's baseBranch "${few([baseBranch])}" is not a valid branch name. Give a plain name, such as main.`,
    );
  }
}
