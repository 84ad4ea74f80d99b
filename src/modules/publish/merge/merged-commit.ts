import { type HistoryRepository, literal } from '../../mirror/history/history-repository.js';
import { type OwnWork, ownWork, replay } from '../../mirror/history/replay.js';
import { MergeError } from './merge-error.js';

/** Of the target's commits that touch the same files, so many are tried as the one that took the change. */
const MOST_TRIED = 50;
const MOST_PATHS = 200;

export type MergeMethod = 'merge' | 'squash' | 'rebase';

export interface MergeJob {
  readonly target: string;
  readonly commit: string;
  /** Commits that the target once had and has no longer. */
  readonly purged: readonly string[];
  readonly method: MergeMethod;
  /** Of the merge commit, or of the squashed one. */
  readonly message: (work: OwnWork) => string;
}

export interface MergedCommit {
  /** A descendant of the target; null when there are conflicts. */
  readonly commit: string | null;
  readonly conflicts: readonly string[];
  /** The newest of the purged commits that the branch has, and that the result has not. */
  readonly leftOut: string | null;
}

/** Makes what the target is to become. It moves no ref and pushes nothing. */
export async function mergedCommit(history: HistoryRepository, job: MergeJob): Promise<MergedCommit> {
  const { target, commit, purged, method } = job;
  const all = await ownWork(history, commit, [target]);
  const work = purged.length > 0 ? await ownWork(history, commit, [target, ...purged]) : all;
  const own = new Set(work.commits.map(({ id }) => id));
  const leftOut = all.commits.findLast(({ id }) => !own.has(id))?.id ?? null;
  if (work.origins.length === 0)
    throw new MergeError('unrelated_histories', 'The branch and the target have no commit in common.');

  const { tree, conflicts } = await history.apply(target, commit, work.origins);
  if (conflicts) return { commit: null, conflicts, leftOut };
  const write = (...others: string[]): Promise<string> =>
    history.write({ tree, parents: [target, ...others], message: job.message(work) });
  const rebased = async (): Promise<string> => (await replay(history, work, target)).head;
  const methods = {
    merge: async () => write(leftOut ? await rebased() : commit),
    squash: write,
    rebase: rebased,
  };
  return { commit: await methods[method](), conflicts: [], leftOut };
}

/** Whether the target has the commit's change, or had it once: by a merge, a squash, a rebase or cherry-picks. */
export async function hasChange(
  history: HistoryRepository,
  { target, commit, purged }: Pick<MergeJob, 'target' | 'commit' | 'purged'>,
): Promise<boolean> {
  const { commits, origins } = await ownWork(history, commit, [target, ...purged]);
  if (commits.length === 0) return (await history.commits(commit, [target])).length === 0;
  if (origins.length === 0) return false;
  const addedTo = async (onto: string): Promise<string[] | null> => {
    const { tree, conflicts } = await history.apply(onto, commit, origins);
    const files = [...new Set([...(conflicts ?? []), ...(await history.changedFiles(onto, tree))])];
    return files.length > 0 || conflicts ? files : null;
  };
  const files = await addedTo(target);
  if (!files) return true;

  // It may have been changed further since, or reverted.
  const range = ['--first-parent', '--reverse', target, ...origins.map((id) => `^${id}`)];
  const earlier = await history.run('rev-list', ...range, '--', ...files.slice(0, MOST_PATHS).map(literal));
  for (const id of earlier.split('\n').filter(Boolean).slice(0, MOST_TRIED))
    if (!(await addedTo(id))) return true;
  return false;
}
