import { CodedError } from '../errors/errors.js';
import type { JsonObject } from '../protocol/common.js';
import { isPath, valueAt } from '../protocol/json-path.js';
import type { Execution } from '../protocol/task-types.js';

/** A skill's inputs, read from the task by the type's paths. What is missing is left out. */
export function executionInputs(task: object, { inputs }: Execution): JsonObject {
  const paths = inputs ?? '$.customFields';
  if (typeof paths !== 'string') {
    const values = Object.entries(paths).map(([name, path]) => [name, inputAt(task, path)] as const);
    return Object.fromEntries(values.filter(([, value]) => value !== undefined));
  }
  const value = inputAt(task, paths) ?? {};
  if (typeof value === 'object' && !Array.isArray(value)) return value as JsonObject;
  throw new CodedError('invalid_skill_inputs', `${paths} of the task is not an object.`);
}

function inputAt(task: object, path: string): unknown {
  if (!isPath(path)) throw new CodedError('invalid_skill_inputs', `${path} is not a path such as $.a.b[0].`);
  return valueAt(task, path);
}
