import {
  ArrayMaxSize,
  IsArray,
  IsBoolean,
  IsIn,
  IsInt,
  IsISO8601,
  IsObject,
  IsOptional,
  IsString,
  Matches,
  Max,
  MaxLength,
  Min,
} from 'class-validator';
import type { JsonObject } from '../../protocol/common.js';

export type Shape<Value extends object = object> = new () => Value;

/** What the decorators below record beside their constraints, for reading queries and for the OpenAPI document. */
export interface Field {
  readonly schema: JsonObject;
  readonly optional?: boolean;
  /** The class of the value, or of each item. */
  readonly nested?: Shape;
}

export const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

const FIELDS = Symbol('fields');
const LARGEST_INTEGER = 2 ** 31 - 1;

export function fieldsOf(shape: object): ReadonlyMap<string, Field> {
  return (Reflect.getMetadata(FIELDS, shape) as Map<string, Field> | undefined) ?? new Map();
}

function field(description: Partial<Field>, ...constraints: PropertyDecorator[]): PropertyDecorator {
  return (target, property) => {
    const fields = new Map(fieldsOf(target.constructor));
    fields.set(String(property), { schema: {}, ...fields.get(String(property)), ...description });
    Reflect.defineMetadata(FIELDS, fields, target.constructor);
    for (const constrain of constraints) constrain(target, property);
  };
}

/** The field may be missing or null. */
export const Optional = (): PropertyDecorator => field({ optional: true }, IsOptional());

export const Text = (maxLength: number): PropertyDecorator =>
  field({ schema: { type: 'string', maxLength } }, IsString(), MaxLength(maxLength));

/** Text that is not blank. */
export const Name = (maxLength: number): PropertyDecorator =>
  field(
    { schema: { type: 'string', minLength: 1, maxLength } },
    IsString(),
    Matches(/\S/, { message: '$property must not be blank' }),
    MaxLength(maxLength),
  );

export const Pattern = (pattern: RegExp, expected: string): PropertyDecorator =>
  field(
    { schema: { type: 'string', pattern: pattern.source } },
    Matches(pattern, { message: `$property must be ${expected}` }),
  );

export const Uuid = (): PropertyDecorator =>
  field(
    { schema: { type: 'string', format: 'uuid' } },
    Matches(UUID, { message: '$property must be a UUID' }),
  );

export const Time = (): PropertyDecorator =>
  field({ schema: { type: 'string', format: 'date-time' } }, IsISO8601({ strict: true }));

export const Choice = (...values: readonly string[]): PropertyDecorator =>
  field({ schema: { type: 'string', enum: values } }, IsIn(values));

export const Int = (minimum = -LARGEST_INTEGER, maximum = LARGEST_INTEGER): PropertyDecorator =>
  field({ schema: { type: 'integer', minimum, maximum } }, IsInt(), Min(minimum), Max(maximum));

export const Flag = (): PropertyDecorator => field({ schema: { type: 'boolean' } }, IsBoolean());

/** Any JSON object, kept exactly as it was sent. */
export const Free = (): PropertyDecorator => field({ schema: { type: 'object' } }, IsObject());

/** Any JSON value. The handler checks it. */
export const Anything = (): PropertyDecorator => field({});

export const List = (maxItems: number): PropertyDecorator =>
  field({ schema: { type: 'array', maxItems } }, IsArray(), ArrayMaxSize(maxItems));

export const Texts = (maxItems: number, maxLength: number): PropertyDecorator =>
  field(
    { schema: { type: 'array', maxItems, items: { type: 'string', maxLength } } },
    IsArray(),
    ArrayMaxSize(maxItems),
    MaxLength(maxLength, { each: true }),
  );

/** Goes with `Free` or `List`, and gives the object or each item a shape. */
export const Of = (nested: Shape): PropertyDecorator => field({ nested });
