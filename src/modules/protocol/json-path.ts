import type { JsonObject } from './common.js';

const STEP = /\.([^.[\]{}]+)|\[([\w.-]+)\]/g;
const PATH = new RegExp(`^\\$(${STEP.source})*$`);

/** Such as `$.task.artifact[commit].metadata.branch` or `$.customFields.files[0]`. */
export function isPath(value: unknown): boolean {
  return typeof value === 'string' && PATH.test(value);
}

/** Undefined where the path leads nowhere. A list is read only by an index in brackets. */
export function valueAt(root: object, path: string): unknown {
  return [...path.matchAll(STEP)].reduce<unknown>((value, [, dotted, bracketed]) => {
    const key = dotted ?? bracketed ?? '';
    if (Array.isArray(value) && !/^\d+$/.test(bracketed ?? '')) return undefined;
    const holds = typeof value === 'object' && value !== null && Object.hasOwn(value, key);
    return holds ? (value as JsonObject)[key] : undefined;
  }, root);
}
