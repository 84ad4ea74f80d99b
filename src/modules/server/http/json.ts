import { createHash } from 'node:crypto';
import { isData } from '../../validation/problems.js';
import { unprocessable } from './api-error.js';

export const MAX_BODY_BYTES = 1024 * 1024;
const MAX_DEPTH = 100;

/** Refuses U+0000, which PostgreSQL cannot store, and nesting that would exhaust the stack later. */
export function checkStorable(value: unknown, depth = 0): void {
  if (typeof value === 'string' && value.includes('\0')) {
    throw unprocessable('validation_error', 'Text must not contain U+0000. Replace it with U+FFFD.');
  }
  if (typeof value !== 'object' || value === null) return;
  if (depth >= MAX_DEPTH)
    throw unprocessable('validation_error', `JSON may nest ${MAX_DEPTH} levels at most.`);
  if (!Array.isArray(value)) for (const key of Object.keys(value)) checkStorable(key);
  for (const item of Object.values(value)) checkStorable(item, depth + 1);
}

export function sizeOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** The same for equal values, whatever the order of their keys. */
export function digestOf(value: unknown): string {
  const canonical = JSON.stringify(value, (_key, item: unknown) =>
    isData(item) ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1))) : item,
  );
  return `sha256:${createHash('sha256').update(canonical).digest('hex')}`;
}

export function withoutUndefined<Value extends object>(value: Value): Partial<Value> {
  return Object.fromEntries(Object.entries(value).filter(([, item]) => item !== undefined)) as Partial<Value>;
}

export function pick<Item extends object, Key extends keyof Item>(
  item: Item,
  ...keys: Key[]
): Pick<Item, Key> {
  return Object.fromEntries(keys.map((key) => [key, item[key]])) as Pick<Item, Key>;
}
