import { CodedError } from '../errors/errors.js';
import type { JsonObject } from '../protocol/common.js';
import type { Execution } from '../protocol/task-types.js';

const PATH = /^\$(\.[^.[\]]+|\[\d+\])*$/;
const STEP = /\.([^.[\]]+)|\[(\d+)\]/g;

/** A skill's inputs, read from the task by the type's paths. What is missing is left out. */
export function executionInputs(task: object, { inputs }: Execution): JsonObject {
  const paths = inputs ?? '$.customFields';
  if (typeof paths !== 'string') {
    const values = Object.entries(paths).map(([name, path]) => [name, valueAt(task, path)] as const);
    return Object.fromEntries(values.filter(([, value]) => value !== undefined));
  }
  const value = valueAt(task, paths) ?? {};
  if (typeof value === 'object' && !Array.isArray(value)) return value as JsonObject;
  throw new CodedError('invalid_skill_inputs', `${paths} of the task is not an object.`);
}

function valueAt(task: object, path: string): unknown {
  if (!PATH.test(path))
    throw new CodedError('invalid_skill_inputs', `${path} is not a path such as $.a.b[0].`);
  return [...path.matchAll(STEP)].reduce<unknown>((value, [, key, index]) => {
    const fits =
      typeof value === 'object' && value !== null && Array.isArray(value) === (index !== undefined);
    const name = key ?? Number(index);
    return fits && Object.hasOwn(value, name) ? (value as JsonObject)[name] : undefined;
  }, task);
}
