import { validateSync } from 'class-validator';
import type { PageQuery } from '../../protocol/common.js';
import { type FieldProblem, invalidRequest } from './api-error.js';
import { type Field, fieldsOf, Int, Optional, type Shape, Text } from './fields.js';
import { isObject } from './json.js';

/** A handler's parameter of a class that extends this one is the request's checked body. */
export class BodyShape {}

/** The same for the query string. */
export class QueryShape {}

export class Paging extends QueryShape implements PageQuery {
  @Optional() @Int() limit?: number;
  @Optional() @Text(200) cursor?: string;
}

type Convert = (value: unknown, field: Field) => unknown;

const TRUTH: Readonly<Record<string, boolean>> = { true: true, 1: true, false: false, 0: false };

const fromJson: Convert = (value, { schema }) =>
  schema.format === 'uuid' && typeof value === 'string' ? value.toLowerCase() : value;

const fromQuery: Convert = (value, field) => {
  if (typeof value !== 'string') return value;
  if (field.schema.type === 'array') return [value];
  if (field.schema.type === 'integer') return /^-?\d+$/.test(value) ? Number(value) : value;
  if (field.schema.type === 'boolean') return TRUTH[value.toLowerCase()] ?? value;
  return fromJson(value, field);
};

/** Builds the instance by hand, because class-transformer would also rebuild free-form objects and drop keys. */
function build(shape: Shape, sent: unknown, loc: string, convert: Convert, problems: FieldProblem[]): object {
  const instance = new shape() as Record<string, unknown>;
  if (!isObject(sent)) {
    problems.push({ loc, message: 'must be a JSON object' });
    return instance;
  }
  const fields = fieldsOf(shape);
  for (const [name, value] of Object.entries(sent)) {
    const field = fields.get(name);
    if (field) instance[name] = convert(value, field);
    else problems.push({ loc: `${loc}.${name.slice(0, 100)}`, message: 'unknown field' });
  }
  if (fields.size === 0) return instance;
  const failures = validateSync(instance, { stopAtFirstError: true });
  for (const { property, constraints = {} } of failures) {
    const broken = Object.values(constraints).map((text) => text.replace(`${property} must`, 'must'));
    const message = instance[property] === undefined ? 'is required' : broken.join(', ');
    problems.push({ loc: `${loc}.${property}`, message });
  }
  for (const [name, { nested }] of fields) {
    const value = instance[name];
    if (!nested || value == null || failures.some(({ property }) => property === name)) continue;
    instance[name] = Array.isArray(value)
      ? value.map((item, place) => build(nested, item, `${loc}.${name}.${place}`, convert, problems))
      : build(nested, value, `${loc}.${name}`, convert, problems);
  }
  return instance;
}

function read<Value extends object>(
  shape: Shape<Value>,
  sent: unknown,
  loc: string,
  convert: Convert,
): Value {
  const problems: FieldProblem[] = [];
  const value = build(shape, sent, loc, convert, problems);
  if (problems.length > 0) throw invalidRequest(problems);
  return value as Value;
}

export function readBody<Value extends object>(shape: Shape<Value>, sent: unknown): Value {
  return read(shape, sent ?? {}, 'body', fromJson);
}

export function readQuery<Value extends object>(shape: Shape<Value>, sent: unknown): Value {
  return read(shape, sent, 'query', fromQuery);
}
