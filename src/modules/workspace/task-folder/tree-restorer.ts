import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { copyIndex } from '../../git/plain-file.js';
import { parseRawDiff, RAW_DIFF } from '../../git/raw-diff.js';
import { rawIn } from '../../git/raw-paths.js';
import { ScratchSpace } from '../../mirror/scratch-space.js';
import { AgentGit } from '../copy/agent-git.js';
import type { Copy } from '../copy/copy.js';
import { filtersOnDisk, needingAgentGit } from '../copy/filters.js';
import { type Snapshot, takeSnapshot } from '../copy/snapshot.js';
import { type StagingRepository, StagingRepositories } from '../staging/staging-repository.js';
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

  /**
   * Carries out the recorded plan, if there is one, and answers what it found. Only the files that differ from the
   * plan are written. A plan that moves the branch is a tree of work, and leaves alone what `setup` left.
   */
  async apply(taskFolder: TaskFolder): Promise<Snapshot | null> {
    const { restore, safe, tip } = taskFolder.record;
    if (!restore) return null;
    const copy = taskFolder.soundCopy();
    const planned = join(plannedIn(taskFolder), 'objects');
    const found = await this.stagingRepositories.with(
      taskFolder.store,
      { alternates: [planned] },
      async (staging) => {
        const snapshot = await takeSnapshot(staging, copy, restore.head ? 'work' : 'disk');
        const indexFile = snapshot.index ?? join(staging.gitDir, 'index');
        if (!snapshot.index) await copyIndex(copy.index, indexFile);
        const trees = [snapshot.tree ?? copy.state.commit, restore.tree];
        await staging.run(['read-tree', '--reset', '-u', ...trees], {
          workTree: copy.path,
          indexFile,
          tethered: true,
        });
        if (restore.head) {
          copy.repository.receive(planned);
          copy.repository.installIndex(indexFile);
          await convertWritten(staging, copy, trees);
          copy.repository.setRef(taskFolder.ref, restore.head);
          const changes = { published: restore.head, safe: [...safe, tip] };
          await taskFolder.moveBranch(restore.head, changes, restore.replaces);
        }
        return snapshot;
      },
    );
    await this.abandon(taskFolder);
    return found;
  }

  async abandon(taskFolder: TaskFolder): Promise<void> {
    taskFolder.update({ restore: null });
    await this.scratch.discard(plannedIn(taskFolder));
  }
}

/** The daemon's git wrote the files as they are stored. Those that have a filter are written again through it. */
async function convertWritten(
  staging: StagingRepository,
  copy: Copy,
  trees: readonly string[],
): Promise<void> {
  const changes = parseRawDiff(await staging.bytes(['diff-tree', ...RAW_DIFF, ...trees]));
  const files = changes.filter(({ mode }) => mode.startsWith('100')).map(({ path }) => path);
  const special = needingAgentGit(copy, files, await filtersOnDisk(staging, copy, files));
  const git = AgentGit.of(staging, copy);
  if (!git || special.length === 0) return;
  // Git would not write a file that its index shows to be up to date.
  for (const path of special) rmSync(rawIn(copy.path, path));
  await git.checkOut(special);
}

function plannedIn({ stateDir }: TaskFolder): string {
  return join(stateDir, 'planned');
}
