import { existsSync } from 'node:fs';
import { Injectable } from '@nestjs/common';
import { messageOf } from '../../errors/errors.js';
import type { Copy } from '../copy/copy.js';
import { StagingRepositories } from '../staging/staging-repository.js';
import type { TaskFolder } from './task-folder.js';
import { Inspector } from './inspector.js';
import { Placement } from './placement.js';
import type { TaskRecord } from './task-record.js';
import { WorkSaver } from './work-saver.js';

/** Removes a task folder, once all the work in it is proved to be on lasting refs. */
@Injectable()
export class Removal {
  constructor(
    private readonly stagingRepositories: StagingRepositories,
    private readonly inspector: Inspector,
    private readonly saver: WorkSaver,
    private readonly placement: Placement,
  ) {}

  /** Saves the commits, and answers what else stands in the way. What cannot be inspected is kept. */
  async whyKept(taskFolder: TaskFolder): Promise<string[]> {
    try {
      taskFolder.regainAccess();
      if (!taskFolder.taskCopy && taskFolder.strays().length > 0)
        return ['its copy is not known to the pool'];
      if (taskFolder.copies.some(({ store }) => !existsSync(store.objectsDir)))
        return ['its mirror is missing'];
      await this.saveCommits(taskFolder);
      return await this.inspector.unsavedWork(taskFolder);
    } catch (error) {
      return [`it cannot be inspected: ${messageOf(error)}`];
    }
  }

  /** Only after `whyKept` has answered nothing, or a commit has proved as much. */
  async remove(taskFolder: TaskFolder, recycle = true): Promise<void> {
    await this.placement.remove(taskFolder, recycle);
    taskFolder.update({ safe: [], superseded: [], hold: null, gated: false, restore: null });
  }

  /** Removes a task folder that holds no work at all, so that the task can start afresh from today's base. */
  async removeIfBlank(taskFolder: TaskFolder): Promise<void> {
    const isBlank = ({ tip, forkPoint, published, savedRefs, restore }: TaskRecord): boolean =>
      tip === forkPoint && !published && !restore && savedRefs.length === 0;
    const isIdle = (): boolean =>
      taskFolder.copies.every(({ repository }) => repository.locks().length === 0);
    if (!taskFolder.taskCopy || !isBlank(taskFolder.record) || !isIdle()) return;
    // Looking for work also saves commits, to the branch or beside it.
    if ((await this.whyKept(taskFolder)).length === 0 && isBlank(taskFolder.record))
      await this.remove(taskFolder);
  }

  /** Saves uncommitted changes to refs as well. Answers what would still be lost with the task folder. */
  async saveEverything(taskFolder: TaskFolder): Promise<string[]> {
    taskFolder.regainAccess();
    await this.saveCommits(taskFolder);
    const lost: string[] = [];
    for (const copy of taskFolder.copies.filter(({ present }) => present))
      lost.push(...(await this.saveFiles(taskFolder, copy)));
    return [...lost, ...this.inspector.unsavedOutsideTrees(taskFolder)];
  }

  /** An idle task's branch may have been pruned or rewound by whoever keeps the mirror. */
  private async saveCommits(taskFolder: TaskFolder): Promise<void> {
    const { store, ref, record } = taskFolder;
    const inMirror = store.refs.read(ref);
    if (inMirror !== record.tip) {
      if (!(await store.commitOf(record.tip))) throw new Error('The mirror has lost its branch.');
      if (!inMirror) await store.refs.write(ref, record.tip);
      else if (!(await store.isAncestor(record.tip, inMirror)))
        await this.saver.keep(taskFolder, taskFolder, record.tip, 'earlier');
    }
    await this.saver.saveCommits(taskFolder);
  }

  private saveFiles(taskFolder: TaskFolder, copy: Copy): Promise<string[]> {
    return this.stagingRepositories.with(copy.store, {}, async (staging) => {
      const { snapshot, head, dirty } = await this.inspector.inspect(staging, taskFolder, copy);
      const parent =
        head && taskFolder.isSafe(head, copy) && !taskFolder.record.superseded.includes(head)
          ? head
          : copy.state.commit;
      const message = `${taskFolder.publicId}: uncommitted changes, saved when the copy was removed`;
      const tree =
        dirty && (snapshot.tree ?? (await staging.run(['rev-parse', `${copy.state.commit}^{tree}`])));
      const objection = tree
        ? await this.saver.saveAs(
            staging,
            taskFolder,
            copy,
            staging.commit({ tree, parents: [parent], message }),
            'uncommitted',
          )
        : null;
      // A conflict is in the files, and so in the saved commit.
      const fault =
        snapshot.fault?.code === 'unfinished_merge' && snapshot.nested.length === 0 ? null : snapshot.fault;
      return [objection, fault].flatMap((error) => error?.message ?? []);
    });
  }
}
