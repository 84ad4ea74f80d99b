import type { StoredCommit } from '../commit-writer.js';
import type { HistoryRepository, MergedTree } from './history-repository.js';

/** The commits that are a branch's own, as opposed to those that it was built on or has merged. */
export interface OwnWork {
  readonly head: string;
  /** Parents first. */
  readonly commits: readonly StoredCommit[];
  /** What they were built on. */
  readonly origins: readonly string[];
}

export interface Replayed extends Pick<MergedTree, 'conflicts'> {
  /** After a conflict it has the files concerned as `onto` has them. */
  readonly head: string;
}

export async function ownWork(
  history: HistoryRepository,
  head: string,
  others: readonly string[],
): Promise<OwnWork> {
  const commits = await history.commits(head, others);
  const own = new Set(commits.map(({ id }) => id));
  const origins = commits.flatMap(({ parents }) => parents).filter((id) => !own.has(id));
  return { head, commits, origins: commits.length > 0 ? [...new Set(origins)] : [head] };
}

/**
 * Puts the work on `onto` as a line of commits, with their authors and messages. Where picking them one by one
 * would not give the files that a merge gives, as after a resolved conflict, they become one commit.
 */
export async function replay(history: HistoryRepository, work: OwnWork, onto: string): Promise<Replayed> {
  const line = work.commits.filter(({ parents }) => parents.length < 2);
  const last = line.at(-1) ?? work.commits.at(-1);
  if (!last) return { head: onto, conflicts: null };
  const merged = await history.apply(onto, work.head, work.origins);
  const { conflicts } = merged;
  const picked = conflicts ? null : await pick(history, line, onto);
  if (picked?.tree === merged.tree) return { head: picked.head, conflicts };

  const tree = await history.preferring(onto, merged);
  const isEmpty = tree === (await history.treeOf(onto));
  return { head: isEmpty ? onto : await history.write({ ...last, tree, parents: [onto] }), conflicts };
}

/** Null at a conflict. A commit that is in place already stays as it is, and one that becomes empty goes. */
async function pick(
  history: HistoryRepository,
  commits: readonly StoredCommit[],
  onto: string,
): Promise<{ head: string; tree: string } | null> {
  let now = { head: onto, tree: await history.treeOf(onto) };
  for (const commit of commits) {
    if (commit.parents[0] === now.head) {
      now = { head: commit.id, tree: commit.tree };
      continue;
    }
    const { tree, conflicts } = await history.apply(now.head, commit.id, commit.parents);
    if (conflicts) return null;
    const [parent] = commit.parents;
    if (tree !== now.tree || (parent && commit.tree === (await history.treeOf(parent))))
      now = { head: await history.write({ ...commit, tree, parents: [now.head] }), tree };
  }
  return now;
}
