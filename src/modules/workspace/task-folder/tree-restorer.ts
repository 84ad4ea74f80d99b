import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import type { GitOptions } from '../../git/git.js';
import { copyIndex } from '../../git/plain-file.js';
import { ScratchSpace } from '../../mirror/scratch-space.js';
import { takeSnapshot } from '../copy/snapshot.js';
import { type StagingRepository, StagingRepositories } from '../copy/staging-repository.js';
import type { TaskFolder } from './task-folder.js';
import type { Restore } from './task-record.js';

/** Rewrites a copy's files in place. The plan is recorded first, so that the next process can finish it. */
@Injectable()
export class TreeRestorer {
  constructor(
    private readonly stagingRepositories: StagingRepositories,
    private readonly scratch: ScratchSpace,
  ) {}

  /** The plan's tree lies on the staging repository. */
  async plan(staging: StagingRepository, taskFolder: TaskFolder, restore: Restore): Promise<void> {
    await staging.moveTo(plannedIn(taskFolder));
    taskFolder.update({ restore });
  }

  /** Carries out the recorded plan, if there is one. Answers the nested repositories that it found and left. */
  async apply(taskFolder: TaskFolder): Promise<readonly string[]> {
    const { restore, safe, tip } = taskFolder.record;
    if (!restore) return [];
    const copy = taskFolder.soundCopy();
    const alternates = [join(plannedIn(taskFolder), 'objects')];
    const nested = await this.stagingRepositories.with(taskFolder.store, { alternates }, async (staging) => {
      const snapshot = await takeSnapshot(staging, copy);
      const indexFile = snapshot.index ?? join(staging.gitDir, 'index');
      if (!snapshot.index) await copyIndex(copy.index, indexFile);
      await staging.run(['read-tree', '--reset', '-u', restore.tree], {
        workTree: copy.path,
        indexFile,
        tethered: true,
      });
      if (restore.head) {
        await unstage(staging, restore.head, { workTree: copy.path, indexFile });
        copy.repository.installIndex(indexFile);
        copy.repository.setRef(taskFolder.ref, restore.head);
        await taskFolder.moveBranch(restore.head, { published: restore.head, safe: [...safe, tip] });
      }
      return snapshot.nested;
    });
    await this.abandon(taskFolder);
    return nested;
  }

  async abandon(taskFolder: TaskFolder): Promise<void> {
    taskFolder.update({ restore: null });
    await this.scratch.discard(plannedIn(taskFolder));
  }
}

/** The agent's repository lacks the objects of uncommitted changes, so its index may not name them. */
async function unstage(staging: StagingRepository, head: string, where: GitOptions): Promise<void> {
  const forced = await staging.bytes(
    ['ls-files', '-z', '--cached', '--ignored', '--exclude-standard'],
    where,
  );
  await staging.run(['read-tree', '--reset', head], where);
  const add = ['add', '--intent-to-add', '--force', '--pathspec-from-file=-', '--pathspec-file-nul'];
  if (forced.length > 0)
    await staging.run(add, { ...where, input: forced, env: { GIT_LITERAL_PATHSPECS: '1' } });
}

function plannedIn({ stateDir }: TaskFolder): string {
  return join(stateDir, 'planned');
}
