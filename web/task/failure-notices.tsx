import { CircleAlert, CircleX, GitMerge, MessageCircleQuestion, Undo2 } from 'lucide-react';
import type { ReactNode } from 'react';
import { forReviewer } from '../../src/modules/protocol/daemon-comments';
import type { CheckResult, TaskView } from '../api/types';
import { words } from '../parts/format';
import { asText, asWebAddress } from '../parts/loose';
import { Outward } from '../parts/outward';
import { causeOf } from '../run/run-facts';
import { wordsOf } from './comment-words';
import { reviewerOf, stoppedToAsk } from './review-facts';
import type { Said } from './said';

const MERGE_FAULTS: Record<string, string> = {
  conflict: 'The merge met a conflict',
  checks_failed: 'Checks failed on the merged result',
};

/** The check that sent the task back or parked it, unless a run has ended since. */
function failedCheck({ verification, runs }: TaskView): CheckResult | undefined {
  if (!verification || runs.some(({ finishedAt }) => finishedAt && finishedAt > verification.updatedAt))
    return undefined;
  return verification.results.find(({ status }) => status === 'failed');
}

function explain({ message, reason, details }: CheckResult): ReactNode {
  const pullRequest = asWebAddress(details?.pullRequestUrl);
  return (
    <>
      {message ? forReviewer(message) : words(reason ?? '')}{' '}
      {pullRequest && <Outward href={pullRequest}>Open a pull request</Outward>}
    </>
  );
}

/** What blocked the task, or sent it back to the queue. */
export function forFailure(view: TaskView): Said | null {
  const {
    state,
    runs: [run],
  } = view;
  const failed = failedCheck(view);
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
  if (state === 'blocked' && run?.output?.code === 'budget_spent') {
    const body = `${cause}\nOr raise it here, with Edit in the … menu, and then use Retry.`;
    return { color: 'orange', icon: CircleAlert, title: 'The task’s budget is spent', body };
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
  // A question that has been answered is no failure.
  return cause && run.output?.code !== 'executor_blocked'
    ? { color: 'red', icon: CircleX, title: `Attempt ${run.attempt} did not finish`, body: cause }
    : null;
}
