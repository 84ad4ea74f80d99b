import { Injectable } from '@nestjs/common';
import { plural } from '../../logging/plain-text.js';
import { baseDrift } from '../../mirror/history/base-drift.js';
import { HistoryRepositories } from '../../mirror/history/history-repository.js';
import { few } from '../workspace-errors.js';
import { bringsBack } from './removed-history.js';
import type { TaskFolder } from './task-folder.js';
import { savedRef } from './work-saver.js';

/** Tells the agent, and the reader of its report, how the task's branch stands. */
@Injectable()
export class BranchNotes {
  constructor(private readonly histories: HistoryRepositories) {}

  async of(taskFolder: TaskFolder, signal?: AbortSignal): Promise<string[]> {
    return [
      ...headNote(taskFolder),
      ...removalNotes(taskFolder),
      ...(await this.baseNote(taskFolder, signal)),
    ];
  }

  private async baseNote({ record, store, branch }: TaskFolder, signal?: AbortSignal): Promise<string[]> {
    const { tip, base, baseBranch, published } = record;
    const name = baseBranch ?? 'base';
    if (tip === base) return [];
    if (published && (await bringsBack(store, { ...record, forgeTip: null, dropped: [] }, [published])))
      return [
        `A person has removed commits from ${name} that the published ${branch} still has. The merge will leave them out, but a merge on the forge itself would bring them back. Do not merge ${name}, rebase, or build on what they changed.`,
      ];
    if (base === record.forkPoint) return [];
    const { behind, conflicts } = await this.histories.with(store, { signal }, (history) =>
      baseDrift(history, tip, base),
    );
    if (behind === 0) return [];
    const moved = `At the start of this attempt ${name} was ${plural(behind, 'commit')} ahead of this branch`;
    if (!conflicts) return [`${moved}, with no conflict.`];
    const where = conflicts.length > 0 ? ` in ${few(conflicts, 20)}` : '';
    return [
      `${moved}, and conflicted with it${where}. Run "git merge ${name}" and resolve that; do not rebase.`,
    ];
  }
}

/** What people have removed on the forge, and what became of the work that was built on it. */
export function removalNotes(taskFolder: TaskFolder): string[] {
  const { dropped = [], notices = [] } = taskFolder.record;
  if (dropped.length === 0) return [...notices];
  const refs = dropped.map((commit) => savedRef(taskFolder, commit, 'dropped'));
  return [
    `A person has rewound, rewritten or deleted ${taskFolder.branch} on the forge. The commits that were dropped are saved in the runner's mirror as ${few(refs)}; each name ends in a commit id. Bring none back unless you are asked to, and then with "git cherry-pick".`,
    ...notices,
  ];
}

function headNote({ taskCopy, ref: expected, branch }: TaskFolder): string[] {
  const ref = taskCopy?.present ? taskCopy.repository.head().ref : expected;
  if (ref === expected) return [];
  const place = ref ? `the branch ${few([ref.replace('refs/heads/', '')])}` : 'a detached HEAD';
  return [
    `An earlier attempt left the copy on ${place}. Only work that descends from ${branch} is handed in.`,
  ];
}
