import type { PageQuery } from '../../protocol/common.js';
import { unprocessable } from '../http/api-error.js';

const DEFAULT_LIMIT = 50;
const MAX_LIMIT = 200;

export function limitOf({ limit = DEFAULT_LIMIT }: PageQuery): number {
  if (limit < 1 || limit > MAX_LIMIT)
    throw unprocessable('invalid_limit', `limit must be 1 to ${MAX_LIMIT}.`);
  return limit;
}

/** A cursor names its list, so that one list's cursor is refused by another. */
export function cursorAt(list: string, position: number): string {
  return `${list}_${position.toString(36)}`;
}

export function positionOf(list: string, cursor: string): number {
  const position = parseInt(cursor.slice(list.length + 1), 36);
  if (!Number.isSafeInteger(position) || position < 0 || cursorAt(list, position) !== cursor) {
    throw unprocessable('invalid_cursor', 'The cursor is not one that this list gave out.');
  }
  return position;
}
