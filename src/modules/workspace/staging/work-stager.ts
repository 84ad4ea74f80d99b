import { Injectable } from '@nestjs/common';
import { allFinished } from '../../mirror/abortable.js';
import { takeSnapshot } from '../copy/snapshot.js';
import { removalNotes } from '../task-folder/branch-notes.js';
import { foreignContent } from '../task-folder/inspector.js';
import { PinnedCopies } from '../task-folder/pinned-copies.js';
import type { TaskFolder } from '../task-folder/task-folder.js';
import { WorkSaver } from '../task-folder/work-saver.js';
import type { CommitOptions, LeftOut } from '../workspace-types.js';
import type { Workspace } from '../workspace.js';
import { readAgentHead } from './agent-head.js';
import { leftOutOf, type SkippedFiles } from './left-out.js';
import { StagedWork } from './staged-work.js';
import { StagingRepositories, type StagingRepository } from './staging-repository.js';

/** Reads an agent's work out of its copy for a commit, and afterwards saves what the commit does not hold. */
@Injectable()
export class WorkStager {
  constructor(
    private readonly stagingRepositories: StagingRepositories,
    private readonly saver: WorkSaver,
    private readonly pinned: PinnedCopies,
  ) {}

  /** Throws a `Hold` when the copy is in no state to be committed. */
  with<Result>(
    { taskFolder }: Workspace,
    { signal }: CommitOptions,
    use: (work: StagedWork) => Promise<Result>,
  ): Promise<Result> {
    return this.stagingRepositories.with(taskFolder.store, { signal }, (staging) =>
      this.read(staging, taskFolder).then(use),
    );
  }

  /** After the commit: saves side branches and stashes, and says what has been left out or removed. */
  async saveRest(workspace: Workspace, skipped: SkippedFiles): Promise<LeftOut> {
    const { taskFolder } = workspace;
    const withheld: string[] = [];
    for (const copy of taskFolder.copies) withheld.push(...(await this.saver.saveSideWork(taskFolder, copy)));
    workspace.markCommitted();
    const leftOut = leftOutOf(taskFolder, skipped, withheld);
    const removals = removalNotes(taskFolder).filter((note) => !workspace.notes.includes(note));
    return { ...leftOut, notes: [...removals, ...leftOut.notes] };
  }

  /** Reads HEAD, the files and the neighbours side by side. Of several holds, the one about HEAD comes first. */
  private async read(staging: StagingRepository, taskFolder: TaskFolder): Promise<StagedWork> {
    taskFolder.regainAccess();
    const copy = taskFolder.soundCopy();
    const files = takeSnapshot(staging, copy).then((snapshot) => {
      const fault = snapshot.fault ?? foreignContent(taskFolder, copy, snapshot);
      if (fault) throw fault;
      return snapshot;
    });
    const pointers = files.then(
      ({ gitlinks }) => new Map([...gitlinks].map(([path, id]) => [`${copy.state.path}/${path}`, id])),
      () => new Map<string, string>(),
    );
    const [head, snapshot] = await allFinished([
      readAgentHead(staging, this.saver, taskFolder, copy),
      files,
      this.pinned.check(taskFolder, pointers, staging.signal),
    ]);
    return new StagedWork(
      staging,
      { taskFolder, copy, head, snapshot },
      this.saver,
      this.stagingRepositories,
    );
  }
}
