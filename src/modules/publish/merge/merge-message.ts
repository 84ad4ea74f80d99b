import type { OwnWork } from '../../mirror/history/replay.js';
import { fillTemplate } from '../commit-message.js';
import type { MergeRequest } from './merge-request.js';
import type { MergeMethod } from './merged-commit.js';

/** The message of a merge commit or a squashed one. `template` is the target's `commit.message`. */
export function mergeMessage(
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
  return method === 'merge' || title === null ? message : `${publicId}: ${title}`;
}
