import { failedAttemptIn } from '../../src/modules/protocol/approvals';
import type { Comment } from '../api/types';

const HAND_OVER = /^The run stopped without doing the work \((\w+)\): /;

/** A merge's answer, without the orders that it holds for the agent. */
export const forReviewer = (message: string): string =>
  message
    .replace(/^(approval rejected|\S+@\d+ (answered|failed with) \w+): /, '')
    .replace(/ Run `git merge .*Do not rebase\./, '');

/** Programs and agents read the daemon's comments too, so the wording for people is made here. */
export function wordsOf({ author, body }: Comment): string {
  if (author.kind === 'human') return body;
  const [handOver, code] = HAND_OVER.exec(body) ?? [];
  if (handOver)
    return `${code === 'executor_blocked' ? '' : 'The run stopped. '}${body.slice(handOver.length)}`;
  const { check, message = '' } = failedAttemptIn(body) ?? {};
  return check ? `The ${check} did not go through. ${forReviewer(message)}` : body;
}
