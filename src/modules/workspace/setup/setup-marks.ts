import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { parseRawDiff, RAW_DIFF } from '../../git/raw-diff.js';
import { allFinished } from '../../mirror/abortable.js';
import type { Copy } from '../copy/copy.js';
import { passedOver } from '../copy/ignored-output.js';
import { type BeforeSetup, beginSetup, endSetup } from '../copy/setup-findings.js';
import { type LeftFile, ownStrays, readSetupLeft, relativeStray, setupFolder } from '../copy/setup-left.js';
import { takeSnapshot } from '../copy/snapshot.js';
import { type StagingRepository, StagingRepositories } from '../staging/staging-repository.js';
import type { TaskFolder } from '../task-folder/task-folder.js';
import type { Workspace } from '../workspace.js';
import { baselineOf, baselineRevision, followsWork } from './follows-work.js';
import { unshareFiles } from './hard-links.js';

type SetupSite = Pick<Workspace, 'taskFolder' | 'reused' | 'forkPoint' | 'runnerFileRevision'>;

/** Keeps what a repository's `setup` writes out of the agent's commit. */
@Injectable()
export class SetupMarks {
  constructor(private readonly stagingRepositories: StagingRepositories) {}

  /** Records what `setup` leaves in each copy, also when it fails. */
  async around<Result>(workspace: SetupSite, setup: () => Promise<Result>): Promise<Result> {
    const { taskFolder } = workspace;
    const present = (): Copy[] => taskFolder.copies.filter((copy) => copy.present);
    await allFinished(
      present().map((copy) => this.begin(copy, !workspace.reused && copy === taskFolder.taskCopy)),
    );
    const [outcome] = await Promise.allSettled([setup()]);
    taskFolder.regainAccess();
    for (const folder of [taskFolder.path, ...(taskFolder.spare ? [join(taskFolder.spare, 'home')] : [])])
      if (existsSync(folder)) await unshareFiles(folder);
    const revision =
      outcome.status === 'fulfilled'
        ? baselineRevision(workspace.forkPoint, workspace.runnerFileRevision)
        : null;
    await allFinished(
      present().map((copy) => this.end(taskFolder, copy, copy === taskFolder.taskCopy ? revision : null)),
    );
    if (outcome.status === 'rejected') throw outcome.reason;
    const copy = taskFolder.taskCopy;
    if (copy?.repository.definesFilter()) writeFileSync(unlockedMark(copy), '');
    return outcome.value;
  }

  /** Whether an earlier `setup` has succeeded in this very copy, and the filter that it defined is still there. */
  hasUnlocked({ taskFolder: { taskCopy: copy } }: Workspace): boolean {
    return !!copy && existsSync(unlockedMark(copy)) && copy.repository.definesFilter();
  }

  /** A copy that `isFresh` has just been placed, and needs no look. */
  private begin(copy: Copy, isFresh: boolean): Promise<void> {
    return this.stagingRepositories.with(copy.store, {}, async (staging) => {
      const snapshot = isFresh ? null : await takeSnapshot(staging, copy);
      const ofSetup = new Set(readSetupLeft(copy).ignored);
      const strays = ownStrays(copy, copy.taskFolder.strays()).map((stray) => relativeStray(copy, stray));
      const before = {
        tree: snapshot?.tree ?? null,
        ignored: snapshot ? passedOver(snapshot).filter((path) => !ofSetup.has(path)) : [],
        others: [...(snapshot?.nested ?? []), ...strays],
      };
      await beginSetup(staging, copy, before, snapshot?.index ?? copy.index);
    });
  }

  /** `revision` names the `setup` that has succeeded in the task's own copy. With null, all that it left stays out. */
  private end(taskFolder: TaskFolder, copy: Copy, revision: string | null): Promise<void> {
    const alternates = [join(setupFolder(copy), 'objects')].filter((folder) => existsSync(folder));
    return this.stagingRepositories.with(copy.store, { alternates }, (staging) =>
      endSetup(staging, copy, async (files, before) =>
        revision ? lessTasksOwn(staging, taskFolder, before, files, revision) : files,
      ),
    );
  }
}

function unlockedMark(copy: Copy): string {
  return join(setupFolder(copy), 'unlocked');
}

/** Takes out the files that follow from the task's work. While there is no work, it learns what `setup` does anyway. */
async function lessTasksOwn(
  staging: StagingRepository,
  taskFolder: TaskFolder,
  before: BeforeSetup,
  files: readonly LeftFile[],
  revision: string,
): Promise<readonly LeftFile[]> {
  const { forkPoint, setupBaseline } = taskFolder.record;
  const tree = before.tree ?? taskFolder.soundCopy().state.commit;
  const work =
    tree === forkPoint ? [] : parseRawDiff(await staging.bytes(['diff-tree', ...RAW_DIFF, forkPoint, tree]));
  if (work.length === 0) {
    taskFolder.update({ setupBaseline: { revision, files: baselineOf(files) } });
    return files;
  }
  const baseline = setupBaseline?.revision === revision ? setupBaseline.files : null;
  return files.filter((file) => !followsWork(file, work, baseline));
}
