import { type Data, isData } from './problems.js';

/** What a field may hold, said once for validation, for its error message and for the JSON Schema. */
export interface Rule {
  /** Completes the sentence "… must be …". */
  readonly expected: string;
  readonly schema: Data;
  accepts(value: unknown): boolean;
  /** Makes class instances of an accepted value's sections. */
  build?(value: unknown): unknown;
}

export const flag: Rule = {
  expected: 'true or false',
  schema: { type: 'boolean' },
  accepts: (value) => typeof value === 'boolean',
};

export const data: Rule = { expected: 'a mapping', schema: { type: 'object' }, accepts: isData };

export const anything: Rule = { expected: 'any value', schema: {}, accepts: () => true };

export function text(maxLength: number, minLength = 1): Rule {
  return {
    expected: `text of ${minLength} to ${maxLength} characters (put a number, true or false in quotes)`,
    schema: { type: 'string', minLength, maxLength },
    accepts: (value) => typeof value === 'string' && value.length >= minLength && value.length <= maxLength,
  };
}

export function matching(pattern: RegExp, expected: string): Rule {
  return {
    expected,
    schema: { type: 'string', pattern: pattern.source },
    accepts: (value) => typeof value === 'string' && pattern.test(value),
  };
}

export function whole(minimum: number, maximum: number): Rule {
  return {
    expected: `a whole number from ${minimum} to ${maximum}`,
    schema: { type: 'integer', minimum, maximum },
    accepts: (value) => Number.isInteger(value) && Number(value) >= minimum && Number(value) <= maximum,
  };
}

export function oneOf(...choices: (string | number)[]): Rule {
  return {
    expected: choices.map((choice) => JSON.stringify(choice)).join(' or '),
    schema: { enum: choices },
    accepts: (value) => choices.some((choice) => choice === value),
  };
}

export function listOf(item: Rule, maxItems: number, minItems = 0): Rule {
  return {
    expected: `a list of ${minItems} to ${maxItems} entries, each ${item.expected}`,
    schema: { type: 'array', items: item.schema, minItems, maxItems },
    accepts: (value) =>
      Array.isArray(value) &&
      value.length >= minItems &&
      value.length <= maxItems &&
      value.every((entry) => item.accepts(entry)),
    build: (value) => (value as unknown[]).map((entry) => item.build?.(entry) ?? entry),
  };
}

/** A mapping whose keys the user chooses. The field holds a `Map`. */
export function mapOf(key: Rule, item: Rule, maxProperties: number, minProperties = 0): Rule {
  return {
    expected: `a mapping of ${minProperties} to ${maxProperties} entries, each key ${key.expected} and each value ${item.expected}`,
    schema: {
      type: 'object',
      propertyNames: key.schema,
      additionalProperties: item.schema,
      minProperties,
      maxProperties,
    },
    accepts(value) {
      if (!isData(value)) return false;
      const entries = Object.entries(value);
      const sized = entries.length >= minProperties && entries.length <= maxProperties;
      return sized && entries.every(([name, entry]) => key.accepts(name) && item.accepts(entry));
    },
    build: (value) =>
      new Map(Object.entries(value as Data).map(([name, entry]) => [name, item.build?.(entry) ?? entry])),
  };
}

/** The first rule that accepts a value builds it. */
export function either(...rules: Rule[]): Rule {
  return {
    expected: [...new Set(rules.map(({ expected }) => expected))].join(' or '),
    schema: { anyOf: rules.map(({ schema }) => schema) },
    accepts: (value) => rules.some((rule) => rule.accepts(value)),
    build: (value) => rules.find((rule) => rule.accepts(value))?.build?.(value),
  };
}
