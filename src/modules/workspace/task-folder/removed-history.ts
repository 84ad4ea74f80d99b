import type { Base } from '../../mirror/base.js';
import { notIn, type Repository } from '../../mirror/history/purged-commits.js';
import type { MirrorStore } from '../../mirror/mirror-store.js';
import type { TaskRecord } from './task-record.js';

/** The tips of histories that the forge once had, and that a person has removed. They never go out again. */
export interface RemovedHistory {
  /** From the base. */
  readonly purged: readonly string[];
  /** From the task's branch, by rewinding, rewriting or deleting it. */
  readonly dropped: readonly string[];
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

export function removedTips({ purged = [], dropped = [] }: TaskRecord): string[] {
  return [...purged, ...dropped];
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
