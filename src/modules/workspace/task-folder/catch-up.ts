import { Injectable } from '@nestjs/common';
import type { Base } from '../../mirror/base.js';
import { repeatOfPurged, type Repository } from '../../mirror/history/purged-commits.js';
import type { Mirror } from '../../mirror/mirror.js';
import { StagingRepositories } from '../staging/staging-repository.js';
import { few, Hold } from '../workspace-errors.js';
import { bringsBack, removedSince, removedTips } from './removed-history.js';
import type { TaskFolder } from './task-folder.js';
import { type Carried, type Move, WorkCarrier } from './work-carrier.js';
import { WorkSaver } from './work-saver.js';

/** What the agent's repository calls the forge's task branch. */
export function forgeBranch({ branch }: TaskFolder): string {
  return `forge/${branch}`;
}

/** Makes a task's branch and copy follow what people have done on the forge: added commits, or removed them. */
@Injectable()
export class CatchUp {
  constructor(
    private readonly stagingRepositories: StagingRepositories,
    private readonly carrier: WorkCarrier,
    private readonly saver: WorkSaver,
  ) {}

  /** Before a turn. Answers a note when the forge's branch has diverged; the local work then stays as it is. */
  async withForge(taskFolder: TaskFolder, mirror: Mirror, signal?: AbortSignal): Promise<string[]> {
    const move = { taskFolder, mirror, signal };
    await this.shedRemoved({ ...move, despiteConflicts: true });
    const { tip, forgeTip, published, forkPoint } = taskFolder.record;
    if (!forgeTip || forgeTip === published) return [];
    const head = taskFolder.taskCopy?.present ? taskFolder.taskCopy.repository.head() : null;
    const isAtTip = !head || (head.ref === taskFolder.ref && head.commit === tip);
    if (isAtTip && (tip === published || tip === forkPoint)) {
      const isBehind = await mirror.isAncestor(tip, forgeTip);
      if ((await this.carrier.carry({ ...move, onto: forgeTip, despiteConflicts: false })).moved) {
        await this.settle(taskFolder, mirror, !isBehind);
        return [];
      }
    }
    return [
      `The forge's ${taskFolder.branch} has commits that this copy lacks. Commit your work and run "git merge ${forgeBranch(taskFolder)}", or the push will be refused.`,
    ];
  }

  /** Records what the forge has now. Answers whether a person has removed anything since it was last seen. */
  async see(taskFolder: TaskFolder, mirror: Mirror, now: Base): Promise<boolean> {
    const { record } = taskFolder;
    const { commit: base, branch: baseBranch, forgeTip } = now;
    if (base === record.base && baseBranch === record.baseBranch && forgeTip === record.forgeTip)
      return false;
    const removed = await removedSince(mirror, record, now);
    const safe = [...new Set([...record.safe, record.base, record.forgeTip ?? record.base])];
    taskFolder.update({ ...removed, base, baseBranch, forgeTip, safe });
    return removedTips(taskFolder.record).some((id) => !removedTips(record).includes(id));
  }

  /** Before a commit. Throws a `Hold` when the work cannot be parted from what was removed. */
  async dropRemoved(taskFolder: TaskFolder, mirror: Mirror, signal?: AbortSignal): Promise<void> {
    if (removedTips(taskFolder.record).length === 0) return;
    taskFolder.regainAccess();
    const carried = await this.shedRemoved({ taskFolder, mirror, signal, despiteConflicts: false });
    if (carried?.conflicts)
      throw new Hold(
        'history_rewritten',
        `A person has removed commits from the forge, and this work changes what they changed${inFiles(carried.conflicts)}. Nothing was pushed. The next attempt starts from what the forge has, with the rest of the work carried over.`,
      );
    const { purged = [], base, forgeTip } = taskFolder.record;
    const repeat = await this.withHead(taskFolder, (repository, head) =>
      repeatOfPurged(repository, head, purged, [base, forgeTip ?? base]),
    );
    const id = repeat?.slice(0, 12);
    if (id)
      throw new Hold(
        'history_rewritten',
        `Commit ${id} repeats one that a person has removed from the base. Commit your work, and drop it with "git rebase --onto ${id}~ ${id}".`,
      );
  }

  /** Null when the task holds nothing that was removed. */
  private async shedRemoved(move: Omit<Move, 'onto'>): Promise<Carried | null> {
    const { taskFolder, mirror } = move;
    const { tip, base, forgeTip, finished, dropped = [] } = taskFolder.record;
    for (const commit of dropped) await this.saver.keep(taskFolder, taskFolder, commit, 'dropped');
    await this.settle(taskFolder, mirror, false);
    if (!(await this.holdsRemoved(taskFolder))) return null;

    const onto = forgeTip ?? base;
    const carried = await this.carrier.carry({ ...move, onto });
    if (!carried.moved) return carried;
    await this.settle(taskFolder, mirror, true);
    const { tip: commit, notices = [] } = taskFolder.record;
    const isStillFinished = finished?.commit === tip && !carried.conflicts && commit !== onto;
    taskFolder.update({
      finished: isStillFinished ? { ...finished, commit } : null,
      notices: [...new Set([...notices, ...carriedNotes(taskFolder, carried)])],
    });
    return carried;
  }

  private async holdsRemoved(taskFolder: TaskFolder): Promise<boolean> {
    const { record } = taskFolder;
    if (removedTips(record).length === 0) return false;
    return this.withHead(taskFolder, (repository, head) =>
      bringsBack(repository, record, [record.tip, head]),
    );
  }

  /** Lends a repository that has the agent's HEAD, or the task's branch where there is none. */
  private withHead<Result>(
    taskFolder: TaskFolder,
    read: (repository: Repository, head: string) => Promise<Result>,
  ): Promise<Result> {
    const { record, store, taskCopy: copy } = taskFolder;
    const head = copy?.present && copy.repository.intact ? copy.repository.head().commit : null;
    if (!copy || !head || head === record.tip) return read(store, record.tip);
    return this.stagingRepositories.with(store, {}, async (staging) => {
      await this.saver.adopt(staging, taskFolder, copy, head);
      return read(staging, head);
    });
  }

  /** Derives from the branch where it meets the forge's branch and the base, so a kill leaves nothing wrong. */
  private async settle(taskFolder: TaskFolder, mirror: Mirror, hasMoved: boolean): Promise<void> {
    const { record } = taskFolder;
    const { tip, base, forgeTip } = record;
    const isLost = removedTips(record).length > 0 && !(await mirror.isAncestor(record.forkPoint, tip));
    const forkPoint = ((hasMoved || isLost) && (await mirror.mergeBase(tip, base))) || record.forkPoint;
    const published = forgeTip && (await mirror.mergeBase(tip, forgeTip));
    if (published !== record.published || forkPoint !== record.forkPoint)
      taskFolder.update({ published, forkPoint, safe: [...new Set([...record.safe, record.forkPoint])] });
  }
}

function carriedNotes({ record }: TaskFolder, { conflicts }: Carried): string[] {
  const carried = `Commits that a person removed from the forge were taken out of this branch, and the task's own changes were carried onto what the forge has now. Do not merge them back.`;
  if (!conflicts) return [carried];
  return [
    carried,
    `The changes${inFiles(conflicts)} were built on removed commits and could not be carried over. Make them again if they are still wanted; the earlier work is in commit ${record.savedRefs.at(-1)?.slice(-12)}.`,
  ];
}

function inFiles(files: readonly string[]): string {
  return files.length > 0 ? ` in ${few(files)}` : '';
}
