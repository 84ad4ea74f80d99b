import type { CheckResult, Verification } from '../../protocol/approvals.js';
import type { Run } from '../../protocol/runs.js';
import type { Comment } from '../../protocol/tasks.js';
import type { FailedCheck } from '../turn-types.js';
import { clip, fenced, paragraphs, quoted } from './markup.js';

const COMMENT_BUDGET = 12_000;
const MESSAGE_CHARS = 4000;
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

/** The newest comments that fit the budget, oldest first. */
export function commentsSection(comments: readonly Comment[]): string {
  const shown: string[] = [];
  let left = COMMENT_BUDGET;
  for (const { author, createdAt, body } of comments.toReversed()) {
    left -= body.length;
    if (left < 0 && shown.length > 0) break;
    const name = author.displayName.replace(/\s+/g, ' ');
    shown.unshift(`${name} (${author.kind}), ${createdAt}:\n${quoted(clip(body, COMMENT_BUDGET))}`);
  }
  return paragraphs(shown);
}

export function failedChecksSection(checks: readonly FailedCheck[] = []): string {
  if (checks.length === 0) return '';
  const intro =
    "The repository's checks failed on your work. Mend the causes; the checks then run once more.";
  return paragraphs([
    intro,
    ...checks.flatMap(({ name, run, exitCode, output }) => [
      `### ${name}: ${exitCode === null ? 'ran out of time' : `exit code ${exitCode}`}`,
      fenced(`$ ${run}\n${output.slice(-CHECK_OUTPUT_CHARS)}`),
    ]),
  ]);
}

function checkResult({ key, kind, status, reason, message, details }: CheckResult): string {
  const head = `${key} (${kind}): ${status}`;
  if (status !== 'failed') return head;
  const said = paragraphs([message, details && Object.keys(details).length > 0 && JSON.stringify(details)]);
  return `${head}${reason ? `, ${reason}` : ''}${said && `\n${quoted(clip(said, MESSAGE_CHARS))}`}`;
}
