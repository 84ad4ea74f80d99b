import { createHash } from 'node:crypto';
import type { Briefing } from '../../adapter/briefing/briefing.js';
import type { Remark } from '../../adapter/briefing/remarks.js';
import type { Attempt } from './attempt.js';

export const byPeople = ({ comments }: Briefing): Remark[] =>
  comments.filter(({ author }) => author.kind === 'human');

/** A short digest of each thing that people have said of the task and that the run has acted on. */
export function wordsOf({ task, inbox }: Attempt, briefing: Briefing): string[] {
  const remarks = [...byPeople(briefing), ...inbox.arrivals.filter((remark) => inbox.wasDelivered(remark))];
  return [
    [task.title, task.description],
    ...remarks.map(({ id, body }) => [id, body]),
    ...(briefing.submission ? [[briefing.submission.id]] : []),
  ].map((said) => createHash('sha256').update(JSON.stringify(said)).digest('hex').slice(0, 12));
}

/** Whether people have said anything beyond `heard`. Work that was stored without it goes by the last run's start. */
export function hasNewWords(attempt: Attempt, briefing: Briefing, heard?: readonly string[]): boolean {
  if (heard) return wordsOf(attempt, briefing).some((digest) => !heard.includes(digest));
  return isSaidSince(briefing, attempt.history.last?.startedAt) || submissionOf(attempt, briefing) !== null;
}

/** The request to hand the branch in with no turn, unless a run has dealt with it or a person has said more since. */
export function submissionOf({ history }: Attempt, briefing: Briefing): Briefing['submission'] {
  const { submission } = briefing;
  if (!submission || isSaidSince(briefing, submission.createdAt)) return null;
  return history.settledAt && Date.parse(history.settledAt) >= Date.parse(submission.createdAt)
    ? null
    : submission;
}

function isSaidSince(briefing: Briefing, time = ''): boolean {
  return byPeople(briefing).some(({ updatedAt }) => Date.parse(updatedAt) > Date.parse(time));
}
