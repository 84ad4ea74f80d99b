import type { JsonObject } from '../../protocol/common.js';

const PATH = String.raw`\$(?:\.[\w-]+|\[[\w.-]+\])+`;

export function isPath(value: unknown): boolean {
  return typeof value === 'string' && new RegExp(`^${PATH}$`).test(value);
}

/** Follows a path such as `$.task.artifact[commit].metadata.branch`. */
export function valueAt(root: JsonObject, path: string): unknown {
  let value: unknown = root;
  for (const [, dotted, bracketed] of path.matchAll(/\.([\w-]+)|\[([\w.-]+)\]/g)) {
    const key = dotted ?? bracketed ?? '';
    value =
      typeof value === 'object' && value && Object.hasOwn(value, key)
        ? (value as JsonObject)[key]
        : undefined;
  }
  return value;
}

/** A path gives its value, `{path}` within other text gives its text, and anything else stands as it is. */
export function fillInputs(root: JsonObject, inputs: JsonObject): JsonObject {
  const asText = (_match: string, path: string): string => {
    const value = valueAt(root, path) ?? '';
    return typeof value === 'string' ? value : JSON.stringify(value);
  };
  const fill = (input: unknown): unknown => {
    if (typeof input !== 'string') return input;
    return isPath(input) ? valueAt(root, input) : input.replace(new RegExp(`\\{(${PATH})\\}`, 'g'), asText);
  };
  const filled = Object.entries(inputs).map(([name, input]) => [name, fill(input)] as const);
  return Object.fromEntries(filled.filter(([, value]) => value !== undefined));
}

/** The types of the artifacts that paths anywhere in `value` read. */
export function artifactTypesIn(value: unknown): Set<string> {
  const found = JSON.stringify(value).matchAll(/\$\.task\.artifact(?:\[([\w.-]+)\]|\.([\w-]+))/g);
  return new Set([...found].map(([, bracketed, dotted]) => bracketed ?? dotted ?? ''));
}
