/** One mistake in a document. `message` is worded to follow the field's path. */
export interface FieldProblem {
  readonly path: string;
  readonly message: string;
}

export type Data = Record<string, unknown>;

export const UNKNOWN_FIELD = 'is not a known field';

const MOST_SHOWN = 20;
const DEEPEST = 32;
const MOST_VALUES = 100_000;

export function isData(value: unknown): value is Data {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function childPath(path: string, key: string | number): string {
  if (typeof key === 'number') return `${path}[${key}]`;
  const name = key.slice(0, 80);
  return path ? `${path}.${name}` : name;
}

export function sentences(problems: readonly FieldProblem[]): string[] {
  const shown = problems
    .slice(0, MOST_SHOWN)
    .map(({ path, message }) => `${path || 'The document'} ${message}.`);
  const more = problems.length - shown.length;
  return more > 0 ? [...shown, `There are ${more} more problems.`] : shown;
}

/** Every value in a parsed document, with its path and key, outermost first. */
export function* valuesIn(value: unknown, path: string, key = '', depth = 0): Generator<Visited> {
  yield { value, path, key, depth };
  if (typeof value !== 'object' || value === null) return;
  for (const [name, child] of Object.entries(value)) {
    yield* valuesIn(child, childPath(path, Array.isArray(value) ? +name : name), name, depth + 1);
  }
}

interface Visited {
  readonly value: unknown;
  readonly path: string;
  readonly key: string;
  readonly depth: number;
}

/** Aliases can make a short text into a huge or endless value, so this runs before anything else walks one. */
export function shapeProblems(document: unknown, root: string): FieldProblem[] {
  if (!isData(document)) return [{ path: root, message: 'must be a mapping of fields' }];
  let count = 0;
  for (const { value, path, key, depth } of valuesIn(document, root)) {
    if (depth > DEEPEST) return [{ path: root, message: `is nested more than ${DEEPEST} deep` }];
    if (++count > MOST_VALUES) return [{ path: root, message: `holds more than ${MOST_VALUES} values` }];
    if (key in Object.prototype) return [{ path: root, message: `uses the reserved name ${key}` }];
    if (typeof value === 'string' && value.includes('\0'))
      return [{ path, message: 'holds a NUL character' }];
  }
  return [];
}
