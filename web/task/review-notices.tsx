import { CircleAlert, CircleMinus, CircleX, Eye, GitMerge, MessageCircleQuestion } from 'lucide-react';
import type { TaskView } from '../api/types';
import { shortCommit } from '../parts/format';
import { asText } from '../parts/loose';
import { checksFailed, checksNotRun, diffstatOf } from '../run/run-facts';
import { awaitsAnswer, reviewedIn, reviewerOf } from './review-facts';
import type { Said } from './said';

export function forReview(view: TaskView): Said {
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

export function forDone({ verification, runs: [run] }: TaskView): Said | null {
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
