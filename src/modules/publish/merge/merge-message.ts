import type { OwnWork } from '../../mirror/history/replay.js';
import type { MergeRequest } from './merge-request.js';
import type { MergeMethod } from './merged-commit.js';

/** The message of a merge commit or a squashed one. */
export function mergeMessage(
  { message, publicId }: MergeRequest,
  method: MergeMethod,
  { commits }: OwnWork,
): string {
  if (method === 'merge') return message;
  const [only, ...more] = commits.filter(({ parents }) => parents.length < 2);
  if (only && more.length === 0) return only.message;
  return message.replace(`Merge ${publicId}: `, () => `${publicId}: `);
}
