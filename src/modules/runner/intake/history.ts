import { policyOf } from '../../errors/failure-table.js';
import type { Run } from '../../protocol/runs.js';

/** Multiples of the back-off setting. */
const LONGEST_PAUSE = 60;
const PAUSE_AFTER_CANCEL = 10;

export type OwedCommit = { readonly commit: string; readonly since: string };

/** What a task's earlier runs mean for its next one. All runners read it from the server, so they agree. */
export interface History {
  /** Counted failures in a row. */
  readonly failures: number;
  /** How long to wait after `last`, in multiples of the back-off setting. */
  readonly pause: number;
  readonly last: Run | null;
  /** A commit that a runner has yet to push. */
  readonly owed: OwedCommit | null;
  /** The number of the last attempt that completed the task; 0 for none. */
  readonly lastHandIn: number;
  /** The start of the last run that handed in, went to a person or was cancelled by one. */
  readonly settledAt: string | null;
}

export const wentToPerson = ({ output }: Run): boolean => output?.blocked === true;
const isCounted = (run: Run): boolean => run.status === 'failed' && policyOf(run.failureReason).counts;
const wasInterrupted = (run: Run): boolean =>
  run.status === 'running' || !policyOf(run.failureReason).backsOff;

function owedBy({ status, output }: Run): OwedCommit | null {
  const { commit, since } = Object(output?.pushOwed) as Record<string, unknown>;
  const isOwed = status === 'succeeded' && typeof commit === 'string' && typeof since === 'string';
  return isOwed ? { commit, since } : null;
}

const isSettled = (run: Run): boolean =>
  wentToPerson(run) ||
  run.failureReason === 'cancel_requested' ||
  (run.status === 'succeeded' && !owedBy(run));

/** `runs` come newest first. */
export function readHistory(runs: readonly Run[]): History {
  const telling = runs.filter((run) => !wasInterrupted(run));
  const end = telling.findIndex((run) => wentToPerson(run) || (run.status !== 'failed' && !owedBy(run)));
  const unsuccessful = end < 0 ? telling : telling.slice(0, end);
  const last = runs[0] ?? null;
  return {
    failures: unsuccessful.filter(isCounted).length,
    pause: last ? pauseAfter(last, unsuccessful.length) : 0,
    last,
    owed: unsuccessful.map(owedBy).find(Boolean) ?? null,
    settledAt: runs.find(isSettled)?.startedAt ?? null,
    lastHandIn:
      runs.find((run) => run.status === 'succeeded' && !owedBy(run) && !wentToPerson(run))?.attempt ?? 0,
  };
}

function pauseAfter(last: Run, unsuccessful: number): number {
  if (wasInterrupted(last)) return 0;
  // Such a task is in the queue again only if it has no blocked status, or if a person has put it there.
  if (wentToPerson(last)) return LONGEST_PAUSE;
  if (last.status === 'cancelled') return PAUSE_AFTER_CANCEL;
  return unsuccessful === 0 ? 0 : Math.min(2 ** (unsuccessful - 1), LONGEST_PAUSE);
}
