import { Alert } from '@mantine/core';
import {
  CircleAlert,
  CircleMinus,
  CircleX,
  Eye,
  GitMerge,
  Hourglass,
  type LucideIcon,
  MessageCircleQuestion,
  Undo2,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { CheckResult, PastReview, TaskView } from '../api/types';
import { shortCommit, words } from '../parts/format';
import { asText, asWebAddress } from '../parts/loose';
import { causeOf, checksFailed, checksNotRun, diffstatOf } from '../run/run-facts';
import { forReviewer, wordsOf } from './comment-words';
import { awaitsAnswer, isVerifying, reviewedIn, stoppedToAsk } from './review-facts';

interface Said {
  color: string;
  icon: LucideIcon;
  title: string;
  body?: ReactNode;
}

const MERGE_FAULTS: Record<string, string> = {
  conflict: 'The merge met a conflict',
  checks_failed: 'Checks failed on the merged result',
};

/** The check that sent the task back or parked it, unless a run has ended since. */
function setback({ verification, runs }: TaskView): CheckResult | undefined {
  if (!verification || runs.some(({ finishedAt }) => finishedAt && finishedAt > verification.updatedAt))
    return undefined;
  return verification.results.find(({ status }) => status === 'failed');
}

function explain({ message, reason, details }: CheckResult): ReactNode {
  const pullRequest = asWebAddress(details?.pullRequestUrl);
  return (
    <>
      {message ? forReviewer(message) : words(reason ?? '')}{' '}
      {pullRequest && (
        <a href={pullRequest} target="_blank" rel="noreferrer noopener">
          Open a pull request
        </a>
      )}
    </>
  );
}

const reviewerOf = ({ isOwn, by }: PastReview): string => (isOwn ? 'you' : by);

function forReview(view: TaskView): Said {
  if (awaitsAnswer(view)) {
    const failed = view.runs.slice(0, 1).some(checksFailed);
    return {
      color: failed ? 'red' : 'violet',
      icon: MessageCircleQuestion,
      title: failed ? 'The agent changed nothing, and checks failed' : 'The agent changed nothing',
      body: 'Read its summary. Answer to let it go on, or close the task.',
    };
  }
  const reviewed = reviewedIn(view);
  if (!reviewed)
    return {
      color: 'violet',
      icon: Eye,
      title: 'Your approval is asked for',
      body: view.review?.approval.comment,
    };
  const body = (
    <>
      Attempt {reviewed.run?.attempt} handed in commit <code>{shortCommit(reviewed.commit)}</code> for{' '}
      <code>{reviewed.target}</code>.
    </>
  );
  const rejection = view.reviews.find(
    ({ commit, status }) => commit === reviewed.commit && status === 'rejected',
  );
  if (rejection)
    return {
      color: 'orange',
      icon: CircleAlert,
      title: `This is the commit that ${reviewerOf(rejection)} rejected`,
      body: `Attempt ${reviewed.run?.attempt} changed nothing. Its summary may say why.`,
    };
  if (reviewed.run && checksNotRun(reviewed.run))
    return { color: 'orange', icon: Eye, title: 'Ready for review, but checks were not run', body };
  return reviewed.run && checksFailed(reviewed.run)
    ? { color: 'red', icon: CircleX, title: 'Ready for review, but checks failed', body }
    : { color: 'violet', icon: Eye, title: 'Ready for review', body };
}

function forDone({ verification, runs: [run] }: TaskView): Said | null {
  const merge = verification?.results.find(({ key }) => key === 'merge');
  if (!merge) return null;
  if (merge.status === 'skipped') {
    const cause =
      run && diffstatOf(run)?.files ? 'The commit was not published' : 'The agent changed nothing';
    return {
      color: 'gray',
      icon: CircleMinus,
      title: 'Nothing was merged',
      body: `${cause}.`,
    };
  }
  const sha = asText(merge.details?.sha);
  return { color: 'teal', icon: GitMerge, title: sha ? `Merged as ${shortCommit(sha)}` : 'Merged' };
}

function whatToSay(view: TaskView): Said | null {
  const {
    state,
    runs: [run],
  } = view;
  if (state === 'review') return forReview(view);
  if (state === 'done') return forDone(view);
  if (
    run?.status === 'running' &&
    run.fencingToken <= view.task.claimEpoch &&
    run.claimId !== view.task.activeClaimId
  ) {
    return {
      color: 'orange',
      icon: CircleAlert,
      title: `Attempt ${run.attempt} was lost`,
      body: 'Its runner stopped answering. What it had not pushed is in its working copy.',
    };
  }
  if (state === 'cancelled') return null;
  if (isVerifying(view))
    return view.wait
      ? null
      : {
          color: 'blue',
          icon: GitMerge,
          title: 'Finishing',
          body: 'A runner is asked to carry out the last steps, such as the merge.',
        };
  const failed = setback(view);
  const cause = run && causeOf(run);
  if (stoppedToAsk(view))
    return { color: 'violet', icon: MessageCircleQuestion, title: 'The agent asks', body: cause };
  const mergeFault = MERGE_FAULTS[asText(failed?.details?.reason) ?? ''];
  if (failed && mergeFault) {
    const next = state === 'blocked' ? 'Retry lets the agent mend that' : 'The agent is asked to mend that';
    return {
      color: 'orange',
      icon: GitMerge,
      title: mergeFault,
      body: (
        <>
          {explain(failed)}
          {next}, and then you review the result.
        </>
      ),
    };
  }
  if (state === 'blocked' && failed?.reason === 'approval_rejected') {
    return {
      color: 'orange',
      icon: CircleAlert,
      title: 'Sent back three times in a row',
      body: <>Retry lets the agent go on, with your comment: {explain(failed)}</>,
    };
  }
  if (state === 'blocked') {
    return {
      color: 'orange',
      icon: CircleAlert,
      title: 'This task waits for you',
      body: failed ? explain(failed) : (cause ?? view.comments.slice(-1).map(wordsOf)),
    };
  }
  if (failed) {
    const [last] = view.reviews;
    const by =
      failed.reason === 'approval_rejected' && last?.decidedAt === view.verification?.updatedAt && last;
    return {
      color: 'gray',
      icon: Undo2,
      title: `Sent back to the agent${by ? ` by ${reviewerOf(by)}` : ''}`,
      body: explain(failed),
    };
  }
  if (run?.output?.pushOwed) {
    return {
      color: 'orange',
      icon: CircleAlert,
      title: 'The push is owed',
      body: 'The work is committed, but the forge did not take it. The runner tries again.',
    };
  }
  return cause
    ? { color: 'red', icon: CircleX, title: `Attempt ${run.attempt} did not finish`, body: cause }
    : null;
}

function waiting({ state, wait }: TaskView): Said | null {
  return wait && state !== 'review'
    ? { color: 'gray', icon: Hourglass, title: 'Waiting', body: wait.message }
    : null;
}

/** What last happened to the task, and what it waits for. */
export function Notice({ view }: { view: TaskView }): ReactNode {
  return [whatToSay(view), waiting(view)]
    .filter((said) => said !== null)
    .map(({ color, icon: Icon, title, body }) => (
      <Alert key={title} className="notice" color={color} icon={<Icon size={18} />} title={title}>
        {body}
      </Alert>
    ));
}
