/** Decorators for the fields of requests and documents: class-validator's own, with a message and a JSON Schema. */
import * as is from 'class-validator';
import { UUID } from '../protocol/ids.js';
import { type Class, type FieldType, instantiate, KEEPS_NULL, schemaOf } from './classes.js';
import { type Data, isData } from './problems.js';

/** A decorator that `List` and `Dictionary` can also take, for their entries. */
export type Field = PropertyDecorator & FieldType;

const LARGEST_INTEGER = 2 ** 31 - 1;

function field(
  expected: string,
  schema: Data,
  constraints: FieldType['constraints'],
  convert: FieldType['convert'] = (value) => value,
): Field {
  const type = { expected, schema, constraints, convert };
  const takesText = ((schema.items ?? schema.additionalProperties ?? schema) as Data).type === 'string';
  const message = ({ value }: is.ValidationArguments): string => {
    const entries: unknown[] = value instanceof Map ? [...value.values()] : [value].flat();
    const unquoted = takesText && entries.some((entry) => ['number', 'boolean'].includes(typeof entry));
    return `must be ${expected}${unquoted ? ' (put a number, true or false in quotes)' : ''}`;
  };
  const decorators = [is.Allow({ context: type }), ...constraints({ message })];
  const decorate: PropertyDecorator = (target, name) => decorators.forEach((each) => each(target, name));
  return Object.assign(decorate, type);
}

/** May be left out, or null, which means the same. The field's initial value is the default. */
export const Optional = is.IsOptional;

/** May be left out, or null, which is kept. */
export const Nullable = (): PropertyDecorator => is.IsOptional({ context: KEEPS_NULL });

export const Anything = (): Field => field('any value', {}, () => []);

export const Flag = (): Field => field('true or false', { type: 'boolean' }, (on) => [is.IsBoolean(on)]);

export const Text = (maxLength: number, minLength = 0): Field =>
  field(`text of ${minLength} to ${maxLength} characters`, { type: 'string', minLength, maxLength }, (on) => [
    is.Length(minLength, maxLength, on),
  ]);

export const Name = (maxLength: number): Field =>
  field(Text(maxLength, 1).expected, Text(maxLength, 1).schema, (on) => [
    is.MaxLength(maxLength, on),
    is.Matches(/\S/, { ...on, message: 'must not be blank' }),
  ]);

export const Pattern = (pattern: RegExp, expected: string): Field =>
  field(expected, { type: 'string', pattern: pattern.source }, (on) => [is.Matches(pattern, on)]);

export const Uuid = (): Field =>
  field(
    'a UUID',
    { type: 'string', format: 'uuid' },
    (on) => [is.Matches(UUID, on)],
    (value) => (typeof value === 'string' ? value.toLowerCase() : value),
  );

export const Time = (): Field =>
  field('an ISO 8601 time', { type: 'string', format: 'date-time' }, (on) => [
    is.IsISO8601({ strict: true }, on),
  ]);

export const Int = (minimum = -LARGEST_INTEGER, maximum = LARGEST_INTEGER): Field =>
  field(`a whole number from ${minimum} to ${maximum}`, { type: 'integer', minimum, maximum }, (on) => [
    is.IsInt(on),
    is.Min(minimum, on),
    is.Max(maximum, on),
  ]);

export const Choice = (...choices: readonly (string | number)[]): Field =>
  field(choices.map((choice) => JSON.stringify(choice)).join(' or '), { enum: choices }, (on) => [
    is.IsIn(choices, on),
  ]);

/** Any fields, kept exactly as they were given. */
export const PlainObject = (): Field => field('a mapping', { type: 'object' }, (on) => [is.IsObject(on)]);

/** The fields of a class or, of several, those of the one that `choose` picks for the value. */
export function Nested(type: Class, ...[other, prefersOther]: [] | [Class, (value: Data) => boolean]): Field {
  return field(
    'a mapping',
    other ? { anyOf: [schemaOf(other), schemaOf(type)] } : schemaOf(type),
    (on) => [is.IsObject(on), is.ValidateNested(on)],
    (value) => (isData(value) ? instantiate(other && prefersOther?.(value) ? other : type, value) : value),
  );
}

/** Either `word` itself, or what `other` accepts. */
export const WordOr = (word: string, other: Field): Field =>
  field(
    `"${word}" or ${other.expected}`,
    { anyOf: [{ enum: [word] }, other.schema] },
    (on) => [is.ValidateIf((_object, value) => value !== word), ...other.constraints(on)],
    other.convert,
  );

export const List = (item: Field, maxItems: number, minItems = 0): Field =>
  field(
    `a list of ${minItems} to ${maxItems} entries, each ${item.expected}`,
    { type: 'array', items: item.schema, minItems, maxItems },
    (on) => [
      is.ArrayMinSize(minItems, on),
      is.ArrayMaxSize(maxItems, on),
      ...item.constraints({ ...on, each: true }),
    ],
    // One entry too many is enough for the refusal, and converting a huge list would hold the process up.
    (value) => (Array.isArray(value) ? value.slice(0, maxItems + 1).map(item.convert) : value),
  );

/** A mapping whose keys the user chooses, within a `Pattern`. The field holds a `Map`. */
export function Dictionary(key: Field, item: Field, maxProperties: number, minProperties = 0): Field {
  const validate = (value: unknown): boolean =>
    value instanceof Map &&
    value.size >= minProperties &&
    value.size <= maxProperties &&
    [...value.keys()].every((name: string) => is.matches(name, key.schema.pattern as string, ''));
  return field(
    `a mapping of ${minProperties} to ${maxProperties} entries, each key ${key.expected} and each value ${item.expected}`,
    {
      type: 'object',
      propertyNames: key.schema,
      additionalProperties: item.schema,
      minProperties,
      maxProperties,
    },
    (on) => [
      is.ValidateBy({ name: 'isDictionary', validator: { validate } }, on),
      ...item.constraints({ ...on, each: true }),
    ],
    (value) =>
      isData(value)
        ? new Map(Object.entries(value).map(([name, entry]) => [name, item.convert(entry)]))
        : value,
  );
}
