import type { ReactNode } from 'react';
import type { Run, TaskView } from '../api/types';
import { shortCommit } from '../parts/format';
import { checksFailed, checksNotRun } from '../run/run-facts';
import { reviewedIn } from './review-facts';

/** Made when its dialog opens, so that a decision never passes to a commit that arrived since. */
export interface Decision {
  path: string;
  title: string;
  effect: ReactNode;
  verb: string;
  color?: string;
  warning?: string;
  /** Makes the comment required, and is its label. */
  asks?: string;
  /** How the comments on lines go with it. Without this they stay drafts. */
  lines?: 'listed' | 'in_comment';
  merges?: boolean;
}

function checksWarning({ forge }: TaskView, run: Run | undefined): string {
  return [
    run && checksFailed(run) && 'Checks failed on this commit.',
    run && checksNotRun(run) && 'Checks were not run on this commit.',
    forge?.ci?.state === 'failed' && 'CI has failed on the pull request.',
  ]
    .filter(Boolean)
    .join(' ');
}

export function approval(view: TaskView): Decision {
  const reviewed = reviewedIn(view);
  const merges = view.verification?.checks.some(({ spec }) => spec?.skill === 'git.merge@1');
  return {
    path: `v1/approvals/${view.review?.approval.id}:approve`,
    title: 'Approve',
    verb: reviewed && merges ? 'Approve and merge' : 'Approve',
    color: 'teal',
    lines: 'in_comment',
    merges,
    effect:
      reviewed && merges ? (
        <>
          Commit <code>{shortCommit(reviewed.commit)}</code> of attempt {reviewed.run?.attempt} will be merged
          into <code>{reviewed.target}</code>.
        </>
      ) : (
        'The task goes on with your approval.'
      ),
    warning: checksWarning(view, reviewed?.run),
  };
}

export const rejection = ({ review }: TaskView): Decision => ({
  path: `ext/approvals/${review?.approval.id}:reject`,
  title: 'Reject',
  verb: 'Send back',
  effect: 'The agent goes on from the same branch, with your comment in its prompt.',
  asks: 'What should change?',
  lines: 'listed',
});

export const answer = (view: TaskView): Decision => ({
  ...(view.review ? rejection(view) : retry(view)),
  title: 'Answer',
  verb: 'Send answer',
  effect: 'The agent goes on, with your answer in its prompt.',
  asks: 'Your answer',
});

export const closing = (view: TaskView): Decision => ({
  ...approval(view),
  title: 'Close the task',
  verb: 'Close task',
  effect: 'The task is done. Nothing is merged.',
});

export const retry = ({ task }: TaskView): Decision => ({
  path: `ext/tasks/${task.id}:retry`,
  title: 'Retry',
  verb: 'Retry',
  lines: 'in_comment',
  effect:
    'The task is queued again, and the agent reads your comment. With no comment, a push or a merge that was left is just repeated.',
});

export const cancellation = ({ task }: TaskView): Decision => ({
  path: `ext/tasks/${task.id}:cancel`,
  title: 'Cancel the task',
  verb: 'Cancel task',
  color: 'red',
  effect:
    'A running agent is stopped and nothing is merged. The work so far is kept, and you can retry later.',
});

export const submission = ({ task, review }: TaskView): Decision => ({
  path: `ext/tasks/${task.id}:submit`,
  title: 'Submit the branch',
  verb: 'Submit',
  effect: `A runner checks what the task’s branch and working copy hold, and hands it in with no agent turn.${review ? ' That replaces this review.' : ''}`,
});
