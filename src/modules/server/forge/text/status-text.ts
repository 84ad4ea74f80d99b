import { stateOf, type TaskState } from '../../../protocol/task-state.js';
import { asksQuestion } from '../../review/attempts.js';
import type { StoredTask } from '../../store/records.js';
import type { UnitOfWork } from '../../store/unit-of-work.js';
import { waitsOf } from '../../tasks/claim-refusals.js';
import { isFinished } from '../../tasks/task-state.js';
import { openAttempt } from '../links.js';
import type { ForgeLink } from '../records.js';
import { obstacleOf } from '../standing.js';
import { inertLine, quotation } from './outgoing-text.js';
import { summaryOf } from './pull-request-text.js';

const QUOTED_CHARS = 10_000;
const LINE_CHARS = 2000;

const STATES: Readonly<Record<TaskState, string>> = {
  queued: 'is queued.',
  running: 'is being worked on.',
  review: 'is ready for review.',
  verifying: 'is approved, and waits for its merge.',
  blocked: 'is blocked, and needs a person.',
  done: 'is done.',
  cancelled: 'is cancelled.',
};

export interface Status {
  readonly text: string;
  /** Whether it says more than a pull request's own page does. */
  readonly isNews: boolean;
}

/** What the agent or the server said last, where the task stopped on it. */
async function lastWords(uow: UnitOfWork, task: StoredTask, link: ForgeLink): Promise<string> {
  const run = await uow.runs.newest({ taskId: task.id });
  if (stateOf(task) === 'done' && run && !link.pullRequest) return summaryOf(uow, run.id);
  if (stateOf(task) !== 'blocked') return '';
  const comments = await uow.comments.all({ taskId: task.id }, { limit: 50 });
  const since = run?.startedAt ?? '';
  return comments.find(({ author, createdAt }) => author.kind !== 'human' && createdAt >= since)?.body ?? '';
}

function adviceFor(task: StoredTask, { issue, pullRequest }: ForgeLink): string | null {
  const state = stateOf(task);
  if (state === 'blocked') return 'A reply here sets it going again.';
  if (state === 'cancelled' && issue?.label) return 'To start again, add the label anew.';
  if (state === 'review' && !pullRequest)
    return `Review it in the console, or with \`cpa task show ${task.publicId}\`.`;
  return null;
}

/** The text of a task's status comment. */
export async function statusOf(uow: UnitOfWork, task: StoredTask, link: ForgeLink): Promise<Status> {
  const state = stateOf(task);
  const attempt = await openAttempt(uow, task);
  const asks = attempt && asksQuestion(attempt);
  const words = asks ? await summaryOf(uow, attempt.triggerRef ?? '') : await lastWords(uow, task, link);
  const [queueWait] = await waitsOf(uow, state === 'queued' ? [task] : []);
  const edited = link.issue?.edited && !isFinished(task);
  const notes = [
    link.problem ?? queueWait?.message ?? obstacleOf(link, attempt),
    link.ignored,
    edited &&
      'The issue has been edited since. The agent keeps the text that it was given; a comment can tell it more.',
  ].flatMap((note) => (note ? [inertLine(note, LINE_CHARS)] : []));
  const parts = [
    `**${task.publicId}** ${asks ? 'has changed nothing, and waits for an answer.' : STATES[state]}`,
    words && quotation(words, QUOTED_CHARS),
    link.pullRequest && `Pull request: ${link.pullRequest.url}`,
    ...notes,
    asks ? 'A reply here sets it going again.' : adviceFor(task, link),
  ];
  const isPlain = !asks && ['review', 'verifying', 'done', 'cancelled'].includes(state);
  return { text: parts.filter(Boolean).join('\n\n'), isNews: notes.length > 0 || !isPlain };
}
