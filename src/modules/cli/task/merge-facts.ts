import type { Verification } from '../../protocol/approvals.js';
import { type MergeChecksReport, mergeChecksIn } from '../../protocol/merge-checks.js';
import { asText, section } from './run-facts.js';

const EXCUSES = { fails_on_base: 'also on the base alone', failed_when_approved: 'also when approved' };

/** Only the newest verification counts, since an earlier one was of other work. */
export function lastMergeChecks(verification: Verification | undefined): MergeChecksReport | null {
  const results = verification?.results.toReversed() ?? [];
  return mergeChecksIn(
    results.find(({ kind, status }) => kind === 'deterministic' && status !== 'skipped')?.details,
  );
}

export function describeMergeChecks(report: MergeChecksReport | null): string {
  if (!report) return '';
  const where = `with the base at ${asText(report.base).slice(0, 12)}`;
  if (report.status === 'passed') return `passed (${report.results.length}) ${where}`;
  const each = report.results.map(
    ({ name, status, excused }) => `${name} ${asText(status)}${excused ? ` (${EXCUSES[excused]})` : ''}`,
  );
  return `${report.status === 'failed' ? 'FAILED' : 'no new failure'} ${where}: ${each.join(', ')}`;
}

export function mergeCheckOutputs(report: MergeChecksReport | null): string[] {
  return (report?.results ?? [])
    .filter(({ status }) => status !== 'passed')
    .flatMap(({ name, output }) => section(`Output of ${name} on the merged result`, asText(output)));
}
