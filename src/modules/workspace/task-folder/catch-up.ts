import { Injectable } from '@nestjs/common';
import type { Mirror } from '../../mirror/mirror.js';
import { StagingRepositories } from '../copy/staging-repository.js';
import { fetchLfs } from '../trees/checkout.js';
import { usesLfs } from '../trees/tree-facts.js';
import type { TaskFolder } from './task-folder.js';
import { Inspector } from './inspector.js';
import { TreeRestorer } from './tree-restorer.js';
import { WorkSaver } from './work-saver.js';

/** What the agent's repository calls the forge's task branch. */
export function forgeBranch({ branch }: TaskFolder): string {
  return `forge/${branch}`;
}

/** Brings a task's branch and copy up to what people have pushed to that branch. */
@Injectable()
export class CatchUp {
  constructor(
    private readonly stagingRepositories: StagingRepositories,
    private readonly inspector: Inspector,
    private readonly restorer: TreeRestorer,
    private readonly saver: WorkSaver,
  ) {}

  /** Answers a note when the two have diverged. The local work then stays as it is. */
  async withForge(taskFolder: TaskFolder, mirror: Mirror, signal?: AbortSignal): Promise<string[]> {
    const { tip, forgeTip, published, forkPoint, base } = taskFolder.record;
    if (!forgeTip || forgeTip === published) return [];
    if (await mirror.isAncestor(forgeTip, tip)) {
      taskFolder.update({ published: forgeTip });
      return [];
    }
    const isBehind = await mirror.isAncestor(tip, forgeTip);
    // A person may have rebased the branch. That is followed too, if nothing here is unpublished.
    if (isBehind || tip === published || tip === forkPoint) {
      if (!isBehind && tip !== forkPoint) await this.saver.keep(taskFolder, taskFolder, tip, 'earlier');
      if (await this.follow(taskFolder, mirror, forgeTip, signal)) {
        if (!isBehind)
          taskFolder.update({ forkPoint: (await mirror.mergeBase(forgeTip, base)) ?? forkPoint });
        return [];
      }
    }
    return [
      `The forge's ${taskFolder.branch} has commits that this copy lacks. Commit your work and run "git merge ${forgeBranch(taskFolder)}", or the push will be refused.`,
    ];
  }

  private async follow(
    taskFolder: TaskFolder,
    mirror: Mirror,
    target: string,
    signal?: AbortSignal,
  ): Promise<boolean> {
    const { tip, base } = taskFolder.record;
    const copy = taskFolder.taskCopy;
    if (!copy?.present) {
      await taskFolder.moveBranch(target, { published: target });
      return true;
    }
    if (copy.repository.head().ref !== taskFolder.ref || copy.repository.unfinished()) return false;
    const planned = await this.stagingRepositories.with(mirror, { signal }, async (staging) => {
      const { snapshot, head } = await this.inspector.inspect(staging, taskFolder, copy);
      if (snapshot.fault || head !== tip) return false;
      // Uncommitted changes are carried over, as a merge of two children of the old tip.
      const trees = await staging.run([
        'rev-parse',
        ...[snapshot.tree ?? copy.state.commit, target].map((id) => `${id}^{tree}`),
      ]);
      const sides = trees
        .split('\n')
        .map((tree) => staging.commit({ tree, parents: [tip], message: 'Side' }));
      const { exitCode, stdout } = await staging.git.attempt(
        ['merge-tree', '--write-tree', '--no-messages', ...sides],
        staging.options(),
      );
      if (exitCode !== 0) return false;
      if (await usesLfs(mirror, target)) await fetchLfs({ mirror, commit: target, trusted: base, signal });
      await this.restorer.plan(staging, taskFolder, { tree: stdout.toString().trim(), head: target });
      return true;
    });
    await this.restorer.apply(taskFolder);
    return planned;
  }
}
