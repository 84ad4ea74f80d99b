import type { OwnWork } from '../../mirror/history/replay.js';
import { withoutClosingKeywords } from '../closing-keywords.js';
import { fillTemplate, withTrailers } from '../commit-message.js';
import type { MergeRequest } from './merge-request.js';
import type { MergeMethod } from './merged-commit.js';

const REVIEWERS = /\n((?:\nReviewed-by: .*)+)$/;

/** The message of a merge commit or a squashed one. `template` is the target's `commit.message`. */
export function mergeMessage(
  request: MergeRequest,
  method: MergeMethod,
  work: OwnWork,
  template: string | undefined,
): string {
  const reviewers = REVIEWERS.exec(request.message)?.[1]?.trim();
  const text = wording(
    { ...request, message: request.message.replace(REVIEWERS, '') },
    method,
    work,
    template,
  );
  return reviewers ? withTrailers(text.trimEnd(), reviewers) : text;
}

function wording(
  { message, publicId, branch }: MergeRequest,
  method: MergeMethod,
  { commits }: OwnWork,
  template: string | undefined,
): string {
  const [only, ...more] = commits.filter(({ parents }) => parents.length < 2);
  if (method !== 'merge' && only && more.length === 0) return only.message;
  const prefix = `Merge ${publicId}: `;
  const title = message.startsWith(prefix) ? message.slice(prefix.length) : null;
  if (template) return fillTemplate(template, publicId ?? branch, title ?? message);
  if (title === null) return message;
  return withoutClosingKeywords(method === 'merge' ? message : `${publicId}: ${title}`);
}
