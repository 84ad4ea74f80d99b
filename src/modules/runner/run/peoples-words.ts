import { createHash } from 'node:crypto';
import type { Briefing } from '../../adapter/briefing/briefing.js';
import type { Comment } from '../../protocol/tasks.js';
import type { Attempt } from './attempt.js';

const byPeople = ({ comments }: Briefing): Comment[] =>
  comments.filter(({ author }) => author.kind === 'human');

/** A short digest of each thing that people have said of the task: its text, and each of their comments. */
export function wordsOf({ task }: Attempt, briefing: Briefing): string[] {
  return [[task.title, task.description], ...byPeople(briefing).map(({ id, body }) => [id, body])].map(
    (said) => createHash('sha256').update(JSON.stringify(said)).digest('hex').slice(0, 12),
  );
}

/** Whether people have said anything beyond `heard`. Work that was stored without it goes by the last run's start. */
export function hasNewWords(attempt: Attempt, briefing: Briefing, heard?: readonly string[]): boolean {
  if (heard) return wordsOf(attempt, briefing).some((digest) => !heard.includes(digest));
  const since = Date.parse(attempt.history.last?.startedAt ?? '');
  return byPeople(briefing).some(({ updatedAt }) => Date.parse(updatedAt) > since);
}
