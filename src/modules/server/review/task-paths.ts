import type { JsonObject } from '../../protocol/common.js';
import { isPath, valueAt } from '../../protocol/json-path.js';

/** A lone `$` in a check's inputs is text. */
const isField = (text: string): boolean => text !== '$' && isPath(text);

/** A path gives its value, `{path}` within other text gives its text, and anything else stands as it is. */
export function fillInputs(root: JsonObject, inputs: JsonObject): JsonObject {
  const asText = (match: string, path: string): string => {
    if (!isField(path)) return match;
    const value = valueAt(root, path) ?? '';
    return typeof value === 'string' ? value : JSON.stringify(value);
  };
  const fill = (input: unknown): unknown => {
    if (typeof input !== 'string') return input;
    return isField(input) ? valueAt(root, input) : input.replace(/\{(\$[^{}]+)\}/g, asText);
  };
  const filled = Object.entries(inputs).map(([name, input]) => [name, fill(input)] as const);
  return Object.fromEntries(filled.filter(([, value]) => value !== undefined));
}

/** The types of the artifacts that paths anywhere in `value` read. */
export function artifactTypesIn(value: unknown): Set<string> {
  const found = JSON.stringify(value).matchAll(/\$\.task\.artifact(?:\[([\w.-]+)\]|\.([\w-]+))/g);
  return new Set([...found].map(([, bracketed, dotted]) => bracketed ?? dotted ?? ''));
}
