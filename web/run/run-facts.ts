/** What a run's free-form output says. */
import type { JsonObject, Outcome, Run } from '../api/types';
import { words } from '../parts/format';
import { asNumber, asObject, asText } from '../parts/loose';

export const outcomeOf = (run: Run): Outcome => (run.output?.blocked === true ? 'blocked' : run.status);

export const usageOf = (run: Run): JsonObject => asObject(run.output?.usage);

export const costOf = (run: Run): number | null => asNumber(usageOf(run).costUsd);

export const checksFailed = (run: Run): boolean => asObject(run.output?.checks).status === 'failed';

export const checksNotRun = (run: Run): boolean => asObject(run.output?.checks).status === 'not_run';

export function diffstatOf(run: Run): { files: number; additions: number; deletions: number } | null {
  const { files, insertions, deletions } = asObject(run.output?.diffstat);
  if (typeof files !== 'number') return null;
  return { files, additions: asNumber(insertions) ?? 0, deletions: asNumber(deletions) ?? 0 };
}

/** Why the run stopped short, or null when it did not. */
export function causeOf({ output, failureReason }: Run): string | null {
  const cause = asText(output?.reason) ?? failureReason;
  return cause && /^[a-z_]+$/.test(cause) ? words(cause) : cause;
}
