import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { messageOf } from '../errors/errors.js';
import { copyIndex, entryAt } from '../git/plain-file.js';
import { ScratchSpace } from '../mirror/scratch-space.js';
import { TreeRestorer } from './task-folder/tree-restorer.js';
import { noteIgnoredByChecks } from './copy/ignored-output.js';
import { takeSnapshot } from './copy/snapshot.js';
import { StagingRepositories } from './staging/staging-repository.js';
import type { Workspace } from './workspace.js';
import { WorkspaceError } from './workspace-errors.js';

/** Keeps what a repository's checks write out of the agent's commit. */
@Injectable()
export class TreeMarks {
  constructor(
    private readonly stagingRepositories: StagingRepositories,
    private readonly restorer: TreeRestorer,
    private readonly scratch: ScratchSpace,
  ) {}

  /** Undoes what `work` writes in the copy, ignored files apart. After a crash, the next `acquire` does. */
  async around<Result>(workspace: Workspace, work: () => Promise<Result>): Promise<Result> {
    const { taskFolder } = workspace;
    const copy = taskFolder.soundCopy();
    const { repository } = copy;
    const head = repository.head().commit;

    return this.stagingRepositories.with(copy.store, {}, async (staging) => {
      const before = await takeSnapshot(staging, copy, 'disk');
      // The tree is then not all of the work, and restoring it could undo some.
      if (before.fault) throw before.fault;
      const index = entryAt(repository.index)?.isFile() ? join(staging.gitDir, 'index-before') : null;
      if (index) await copyIndex(repository.index, index);
      await this.restorer.plan(staging, taskFolder, { tree: before.tree ?? copy.state.commit, head: null });

      const [outcome] = await Promise.allSettled([work()]);
      try {
        const after = await this.restorer.apply(taskFolder);
        for (const folder of after?.nested ?? []) await this.scratch.discard(join(copy.path, folder));
        if (after) noteIgnoredByChecks(copy, before, after);
        if (index) repository.installIndex(index);
      } catch (cause) {
        throw new WorkspaceError(
          'checks_restore_failed',
          `What the checks wrote in the copy cannot be undone. ${messageOf(cause)}`,
          { cause },
        );
      }
      if (repository.head().commit !== head) {
        throw new WorkspaceError(
          'checks_moved_head',
          'A check made a commit or switched the branch. Checks must leave git alone: mend .agents/runner.yaml.',
        );
      }
      if (outcome.status === 'rejected') throw outcome.reason;
      return outcome.value;
    });
  }
}
