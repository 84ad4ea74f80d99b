import { Injectable } from '@nestjs/common';
import { HistoryRepositories } from '../../mirror/history/history-repository.js';
import { ownWork, replay, type Replayed } from '../../mirror/history/replay.js';
import type { Mirror } from '../../mirror/mirror.js';
import type { Copy } from '../copy/copy.js';
import { type StagingRepository, StagingRepositories } from '../staging/staging-repository.js';
import { fetchLfs } from '../trees/checkout.js';
import { usesLfs } from '../trees/tree-facts.js';
import { Inspector } from './inspector.js';
import { removedTips } from './removed-history.js';
import type { TaskFolder } from './task-folder.js';
import { TreeRestorer } from './tree-restorer.js';
import { WorkSaver } from './work-saver.js';

export interface Move {
  readonly taskFolder: TaskFolder;
  readonly mirror: Mirror;
  /** A commit that the forge has. */
  readonly onto: string;
  /** Whether to move at a conflict too. The files concerned are then saved on a ref, and taken from `onto`. */
  readonly despiteConflicts: boolean;
  readonly signal?: AbortSignal;
}

/** Nothing has moved if there are conflicts, or if the copy is in a state that must be mended first. */
export interface Carried extends Pick<Replayed, 'conflicts'> {
  readonly moved: boolean;
}

const UNFIT: Carried = { moved: false, conflicts: null };

/** Moves a task's own commits and uncommitted changes, and nothing else, onto another commit. */
@Injectable()
export class WorkCarrier {
  constructor(
    private readonly stagingRepositories: StagingRepositories,
    private readonly histories: HistoryRepositories,
    private readonly inspector: Inspector,
    private readonly restorer: TreeRestorer,
    private readonly saver: WorkSaver,
  ) {}

  async carry(move: Move): Promise<Carried> {
    const { taskFolder, mirror, signal } = move;
    const copy = taskFolder.taskCopy;
    if (!copy?.present) return this.carryBranch(move);
    const carried = await this.stagingRepositories.with(mirror, { signal }, (staging) =>
      this.planCopy(move, copy, staging),
    );
    if (carried.moved) await this.restorer.apply(taskFolder);
    return carried;
  }

  private async carryBranch(move: Move): Promise<Carried> {
    const { head, conflicts } = await this.replayCommits(move, move.taskFolder.record.tip);
    if (conflicts && !move.despiteConflicts) return { moved: false, conflicts };
    await this.keepTip(move, head);
    await move.taskFolder.moveBranch(head);
    return { moved: true, conflicts };
  }

  private async planCopy(move: Move, copy: Copy, staging: StagingRepository): Promise<Carried> {
    const { taskFolder, mirror, onto, signal } = move;
    const { tip, base } = taskFolder.record;
    const head = await this.adoptHead(taskFolder, copy, staging);
    if (!head) return UNFIT;
    // Commits that the gate holds may not enter the mirror, so what they changed becomes uncommitted work.
    const isHeld = head !== tip && !!(await this.saver.saveAs(staging, taskFolder, copy, head, 'earlier'));
    const { snapshot, dirty } = await this.inspector.inspect(staging, taskFolder, copy);
    if (snapshot.fault) return UNFIT;

    const { tree, conflicts } = await this.histories.with(
      mirror,
      { into: staging, signal },
      async (history) => {
        const files = snapshot.tree ?? (await history.treeOf(copy.state.commit));
        const all = staging.commit({ tree: files, parents: [head], message: 'Files' });
        const merged = await history.apply(onto, all, (await ownWork(history, all, others(move))).origins);
        return { ...merged, tree: await history.preferring(onto, merged) };
      },
    );
    const mayMove =
      !conflicts ||
      (move.despiteConflicts && (!(dirty || isHeld) || (await this.saver.saveFiles(taskFolder, copy))));
    if (!mayMove) return { moved: false, conflicts };

    const replayed = await this.replayCommits(move, isHeld ? tip : head);
    await this.keepTip(move, replayed.head);
    if (await usesLfs(mirror, onto)) await fetchLfs({ mirror, commit: onto, trusted: base, signal });
    copy.repository.setRef(taskFolder.ref, head);
    copy.repository.setHead(`ref: ${taskFolder.ref}`);
    await this.restorer.plan(staging, taskFolder, {
      tree,
      head: replayed.head,
      ...(isHeld && { replaces: head }),
    });
    return { moved: true, conflicts };
  }

  /** Null unless the agent's HEAD could be handed in as the task's branch. */
  private async adoptHead(
    taskFolder: TaskFolder,
    copy: Copy,
    staging: StagingRepository,
  ): Promise<string | null> {
    const { repository } = copy;
    const { tip } = taskFolder.record;
    const head = repository.intact && !repository.unfinished() ? repository.head().commit : null;
    if (!head) return null;
    const branch = repository.refs.read(taskFolder.ref) ?? tip;
    for (const id of new Set([head, branch]))
      if (id !== tip) await this.saver.adopt(staging, taskFolder, copy, id);
    return (await staging.isAncestor(branch, head)) ? head : null;
  }

  private replayCommits(move: Move, head: string): Promise<Replayed> {
    return this.histories.with(move.mirror, { signal: move.signal }, async (history) =>
      replay(history, await ownWork(history, head, others(move)), move.onto),
    );
  }

  private async keepTip({ taskFolder, mirror }: Move, next: string): Promise<void> {
    const { tip, forkPoint, dropped = [] } = taskFolder.record;
    if (tip !== forkPoint && !dropped.includes(tip) && !(await mirror.isAncestor(tip, next)))
      await this.saver.keep(taskFolder, taskFolder, tip, 'earlier');
  }
}

/** What is not the task's to bring along: all that the forge has, or has had. */
function others({ taskFolder: { record }, onto }: Move): string[] {
  return [onto, record.base, ...removedTips(record)];
}
