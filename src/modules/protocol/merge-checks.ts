/** Checks on the merged result, which the built-in server asks of `git.merge@1`. */

/** `mergeChecks` of a claimed merge: how the checks ended on the approved commit. */
export interface ApprovedChecks {
  /** The commit whose `.agents/runner.yaml` they came from; null if they did not run. */
  readonly revision: string | null;
  /** The names of those that did not pass. */
  readonly failing: readonly string[];
  /** Where the runner says that the checks have begun and ended. In between, the merge can be called back. */
  readonly call?: { readonly id: string; readonly fencingToken: number };
}

export type CheckOutcome = {
  readonly name: string;
  readonly run: string;
  readonly status: 'passed' | 'failed' | 'timed_out' | 'not_run';
  readonly exitCode: number | null;
  readonly durationSeconds: number;
  /** The redacted end of what the check printed. */
  readonly output?: string;
};

export type MergeCheckOutcome = CheckOutcome & {
  /** Why this failure is not the task's to mend. */
  readonly excused?: 'fails_on_base' | 'failed_when_approved';
};

/** `checks` of the merge's output, and so of the `details` of its result in the task's verification. */
export interface MergeChecksReport {
  /** `excused`: some failed, and none because of this merge. */
  readonly status: 'passed' | 'excused' | 'failed';
  /** The target's tip, and the merged result. */
  readonly base: string;
  readonly commit: string;
  /** A `setup` that failed is the only one. */
  readonly results: readonly MergeCheckOutcome[];
}

/** The report in a result's `details`, which may be any skill's output. */
export function mergeChecksIn(details: unknown): MergeChecksReport | null {
  const report = Object((Object(details) as { checks?: unknown }).checks) as Partial<MergeChecksReport>;
  const isOutcome = (result: unknown): boolean =>
    typeof (Object(result) as { name?: unknown }).name === 'string';
  const isReport =
    typeof report.commit === 'string' && Array.isArray(report.results) && report.results.every(isOutcome);
  return isReport ? (report as MergeChecksReport) : null;
}
