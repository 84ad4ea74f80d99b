import type { JsonObject } from './common.js';

const MAX_BYTES = 256 * 1024;
const MAX_DEPTH = 20;
const MAX_NODES = 5000;

/** Why the protocol would not take `value` as an object of data, or null. */
export function shapeFault(value: unknown): string | null {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return 'must be a JSON object';
  let nodes = 1;
  let level: unknown[] = [value];
  for (let depth = 1; level.length > 0; depth++) {
    if (depth > MAX_DEPTH) return `is nested deeper than ${MAX_DEPTH} levels`;
    const children = level.flatMap((item) => Object.values<unknown>(item as JsonObject));
    nodes += children.length;
    if (nodes > MAX_NODES) return `has more than ${MAX_NODES} values`;
    level = children.filter((child) => typeof child === 'object' && child !== null);
  }
  return Buffer.byteLength(JSON.stringify(value)) > MAX_BYTES ? 'is larger than 256 KiB' : null;
}
