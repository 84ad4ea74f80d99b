import { failedAttemptIn, forReviewer, handOverIn } from '../../src/modules/protocol/daemon-comments';
import type { Comment } from '../api/types';

/** Programs and agents read the daemon's comments too, so the wording for people is made here. */
export function wordsOf({ author, body }: Comment): string {
  if (author.kind === 'human') return body;
  const handOver = handOverIn(body);
  if (handOver) return `${handOver.code === 'executor_blocked' ? '' : 'The run stopped. '}${handOver.reason}`;
  const { check, message = '' } = failedAttemptIn(body) ?? {};
  return check ? `The ${check} did not go through. ${forReviewer(message)}` : body;
}
