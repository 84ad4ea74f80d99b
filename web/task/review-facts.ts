import type { PastReview, Run, TaskView } from '../api/types';
import { asText } from '../parts/loose';

export interface Reviewed {
  commit: string;
  target: string | null;
  run: Run | undefined;
}

/** What the pending decision is about; null when it is not about a commit. */
export function reviewedIn({ review, runs }: TaskView): Reviewed | null {
  const commit = asText(review?.commit?.metadata.commit);
  if (!commit) return null;
  return {
    commit,
    target: asText(review?.commit?.metadata.targetBranch),
    run: runs.find(({ id }) => id === review?.commit?.runId),
  };
}

/** The agent changed nothing, so what waits for a person is its message: often a question. */
export const awaitsAnswer = ({ review, verification, runs: [run] }: TaskView): boolean =>
  !!review && verification?.approvalId === review.approval.id && run?.output?.commit === null;

/** The agent gave up its turn with a question. A retry carries the answer. */
export const stoppedToAsk = ({ state, runs: [run] }: TaskView): boolean =>
  state === 'blocked' && run?.output?.code === 'executor_blocked';

export const reviewerOf = ({ isOwn, by }: PastReview): string => (isOwn ? 'you' : by);

export const isVerifying = ({ verification }: TaskView): boolean =>
  verification?.status === 'running' || verification?.status === 'waiting_external';
