import type { Base } from '../../mirror/base.js';
import type { MirrorStore } from '../../mirror/mirror-store.js';
import type { TaskRecord } from './task-record.js';

/** The tips of histories that the forge once had, and that a person has removed. They never go out again. */
export interface RemovedHistory {
  /** From the base. */
  readonly purged: readonly string[];
  /** From the task's branch, by rewinding, rewriting or deleting it. */
  readonly dropped: readonly string[];
}

/** A mirror, or a staging repository. */
export interface Repository {
  run(args: readonly string[]): Promise<string>;
}

/** Compares what a record remembers of the forge, and the `bases` that other runners saw, with what the forge has now. */
export async function removedSince(
  mirror: MirrorStore,
  record: TaskRecord | undefined,
  { commit: base, forgeTip }: Pick<Base, 'commit' | 'forgeTip'>,
  bases: readonly string[] = [],
): Promise<RemovedHistory> {
  const seen = record ? [record.forgeTip, ...(record.dropped ?? [record.published])] : [];
  const [purged, dropped] = await Promise.all([
    notIn(mirror, [...(record ? formerBases(record) : []), ...bases], [base]),
    notIn(mirror, seen, [base, forgeTip ?? base]),
  ]);
  return { purged, dropped };
}

/** Commits that the base has had at some time. */
export function formerBases({ base, forkPoint, purged = [] }: TaskRecord): string[] {
  return [base, forkPoint, ...purged];
}

/** Where `commit` meets those of the former bases from which it has something that `base` no longer has. */
export async function purgedIn(
  mirror: MirrorStore,
  commit: string,
  bases: readonly string[],
  base: string,
): Promise<string[]> {
  const forks: (string | null)[] = [];
  for (const former of await notIn(mirror, bases, [base])) forks.push(await mirror.mergeBase(commit, former));
  return notIn(mirror, forks, [base]);
}

export function removedTips({ purged = [], dropped = [] }: TaskRecord): string[] {
  return [...purged, ...dropped];
}

/** Those of the commits that the mirror has, and that none of `tips` contains. */
export async function notIn(
  repository: Repository,
  commits: readonly (string | null)[],
  tips: readonly string[],
): Promise<string[]> {
  const open = [...new Set(commits)].flatMap((id) => (id && !tips.includes(id) ? id : []));
  if (open.length === 0) return [];
  const listed = await repository.run(['rev-list', '--ignore-missing', ...open, '--not', ...tips, '--']);
  return open.filter((id) => listed.includes(id));
}

/** Whether a push of these commits would bring back one that a person has removed. */
export async function bringsBack(
  repository: Repository,
  record: TaskRecord,
  heads: readonly string[],
): Promise<boolean> {
  const removed = removedTips(record);
  if (removed.length === 0) return false;
  const { base, forgeTip } = record;
  const count = (more: readonly string[]): Promise<string> =>
    repository.run([
      'rev-list',
      '--count',
      '--ignore-missing',
      ...heads,
      '--not',
      base,
      forgeTip ?? base,
      ...more,
    ]);
  const [outgoing, own] = await Promise.all([count([]), count(removed)]);
  return outgoing !== own;
}

/** A commit between `known` and `head` with the patch of a purged one, as a plain `git rebase` leaves behind. */
export async function repeatOfPurged(
  repository: Repository,
  head: string,
  purged: readonly string[],
  known: readonly string[],
): Promise<string | null> {
  for (const tip of purged) {
    const marked = await repository.run([
      'rev-list',
      '--cherry',
      `${tip}...${head}`,
      '--not',
      ...known,
      '--',
    ]);
    // A commit that was itself on the base is left out anyway.
    for (const id of await notIn(repository, marked.match(/(?<=^=)\w+$/gm) ?? [], purged))
      // All empty commits have the same patch.
      if (await repository.run(['diff-tree', '--root', '--no-commit-id', id])) return id;
  }
  return null;
}
