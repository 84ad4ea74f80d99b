import type { CheckResult, Verification } from '../../protocol/approvals.js';
import { mergeChecksIn } from '../../protocol/merge-checks.js';
import type { Run } from '../../protocol/runs.js';
import type { Remark } from '../briefing/remarks.js';
import type { FailedCheck } from '../turn-types.js';
import { clip, fenced, paragraphs, quoted } from './markup.js';

/** Apart, so that what agents and servers write never crowds out what a person said. */
const COMMENT_BUDGETS = { people: 100_000, others: 12_000 };
const MESSAGE_CHARS = 5000;
const CHECK_OUTPUT_CHARS = 20_000;

export function verificationSection(verification: Verification | null): string {
  if (!verification) return '';
  const intro = 'Your earlier work is on this branch and did not pass. Mend what failed.';
  return paragraphs([intro, ...verification.results.map(checkResult)]);
}

export function failedRunSection(run: Run | null): string {
  if (!run?.failureReason) return '';
  const { reason } = run.output ?? {};
  const told = typeof reason === 'string' && !run.failureReason.includes(reason) && reason;
  return paragraphs([
    `Attempt ${run.attempt} failed. Check what it left behind before you go on.`,
    quoted(clip(paragraphs([run.failureReason, told]), MESSAGE_CHARS)),
  ]);
}

/** The newest comments that fit their budget, whole and oldest first. */
export function commentsSection(comments: readonly Remark[]): string {
  const left = { ...COMMENT_BUDGETS };
  const shown = comments
    .toReversed()
    .filter(({ author, body }) => (left[author.kind === 'human' ? 'people' : 'others'] -= body.length) >= 0)
    .reverse();
  const omitted = comments.length - shown.length;
  return paragraphs([
    omitted > 0 && `Older comments that are left out here for their length: ${omitted}.`,
    ...shown.map(said),
  ]);
}

/** They come whole, whatever their length: the agent has not had them. */
export function newMessagesSection(remarks: readonly Remark[]): string {
  if (remarks.length === 0) return '';
  const intro =
    'This was said while you worked. Act on it. Your last message must still report on the whole task.';
  return paragraphs([intro, ...remarks.map(said)]);
}

function said({ author, createdAt, body }: Remark): string {
  return `${author.displayName.replace(/\s+/g, ' ')} (${author.kind}), ${createdAt}:\n${quoted(body)}`;
}

export function failedChecksSection(checks: readonly FailedCheck[] = []): string {
  if (checks.length === 0) return '';
  const intro =
    "The repository's checks failed on your work. Mend the causes; the checks then run once more.";
  return paragraphs([intro, ...checks.map(failedCheck)]);
}

function failedCheck({
  name,
  run,
  exitCode,
  output = '',
}: Omit<FailedCheck, 'output'> & { output?: string }): string {
  return paragraphs([
    `### ${name}: ${exitCode === null ? 'ran out of time' : `exit code ${exitCode}`}`,
    fenced(`$ ${run}\n${String(output).slice(-CHECK_OUTPUT_CHARS)}`),
  ]);
}

function checkResult({ key, kind, status, reason, message, details }: CheckResult): string {
  const head = `${key} (${kind}): ${status}`;
  if (status !== 'failed') return head;
  const checks = mergeChecksIn(details)?.results.filter(
    (check) => check.status !== 'passed' && !check.excused,
  );
  const said = paragraphs([
    message,
    !checks && details && Object.keys(details).length > 0 && JSON.stringify(details),
  ]);
  return paragraphs([
    `${head}${reason ? `, ${reason}` : ''}${said && `\n${quoted(clip(said, MESSAGE_CHARS))}`}`,
    ...(checks ?? []).map(failedCheck),
  ]);
}
