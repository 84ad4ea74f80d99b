import {
  getMetadataStorage,
  ValidateBy,
  ValidateNested,
  validateSync,
  type ValidationError,
} from 'class-validator';
import { childPath, type Data, type FieldProblem, isData, shapeProblems, UNKNOWN_FIELD } from './problems.js';
import type { Rule } from './rules.js';

type Class<Instance extends object = object> = new () => Instance;

interface FieldSpec {
  readonly rule: Rule;
  readonly meaning: string;
  readonly required: boolean;
}

/** A value that failed its rule, kept from being taken for a built one. */
const REFUSED = Symbol('refused');
const FIELD = 'field';

/** A field that may be left out or left empty. Its initial value, if it has one, is the default. */
export const Optional = (rule: Rule, meaning: string): PropertyDecorator =>
  field({ rule, meaning, required: false });

export const Required = (rule: Rule, meaning: string): PropertyDecorator =>
  field({ rule, meaning, required: true });

/** A mapping with the fields of a class. `fits` tells it from the other forms that a field may take. */
export function section(type: Class, fits: (value: Data) => boolean = () => true): Rule {
  return {
    expected: 'a mapping',
    schema: schemaOf(type),
    accepts: (value) => isData(value) && fits(value),
    build: (value) => instantiate(type, value as Data),
  };
}

export function schemaOf(type: Class): Data {
  const fields = [...fieldsOf(type)];
  const defaults = new type() as Data;
  const properties = fields.map(([name, { rule, meaning }]) => {
    const fallback = typeof defaults[name] === 'object' ? undefined : defaults[name];
    return [name, { description: meaning, ...rule.schema, default: fallback }] as const;
  });
  return {
    type: 'object',
    properties: Object.fromEntries(properties),
    required: fields.filter(([, { required }]) => required).map(([name]) => name),
    additionalProperties: false,
  };
}

/** Reads parsed data as a class, with its defaults. A field named in `problems` holds no usable value. */
export function readAs<Instance extends object>(
  type: Class<Instance>,
  value: unknown,
  root: string,
): { instance: Instance; problems: FieldProblem[] } {
  const problems = shapeProblems(value, root);
  if (problems.length > 0) return { instance: new type(), problems };
  const instance = instantiate(type, value as Data);
  const errors = validateSync(instance, {
    whitelist: true,
    forbidNonWhitelisted: true,
    forbidUnknownValues: false,
  });
  return { instance, problems: flatten(errors, root) };
}

function field(spec: FieldSpec): PropertyDecorator {
  const validate = (value: unknown): boolean => (value === undefined ? !spec.required : value !== REFUSED);
  const check = ValidateBy({
    name: FIELD,
    constraints: [spec],
    validator: {
      validate,
      defaultMessage: (given) =>
        given?.value === undefined ? 'is required' : `must be ${spec.rule.expected}`,
    },
  });
  return (target, property) => {
    check(target, property);
    if (spec.rule.build) ValidateNested()(target, property);
  };
}

function fieldsOf(type: Class): Map<string, FieldSpec> {
  const metadata = getMetadataStorage().getTargetValidationMetadatas(type, '', true, false);
  return new Map(
    metadata
      .filter(({ name }) => name === FIELD)
      .map(({ propertyName, constraints }) => [propertyName, constraints[0] as FieldSpec]),
  );
}

function instantiate<Instance extends object>(type: Class<Instance>, value: Data): Instance {
  const fields = fieldsOf(type);
  const given = Object.entries(value).flatMap(([name, entry]) => {
    const rule = fields.get(name)?.rule;
    if (!rule) return [[name, entry] as const];
    if (entry === null) return [];
    return [[name, rule.accepts(entry) ? (rule.build?.(entry) ?? entry) : REFUSED] as const];
  });
  return Object.assign(new type(), Object.fromEntries(given));
}

function flatten(errors: readonly ValidationError[], parent: string, inList = false): FieldProblem[] {
  return errors.flatMap(({ property, value, constraints = {}, children = [] }) => {
    const path = childPath(parent, inList ? +property : property);
    if (constraints.whitelistValidation) return { path, message: UNKNOWN_FIELD };
    if (constraints[FIELD]) return { path, message: constraints[FIELD] };
    return flatten(children, path, Array.isArray(value));
  });
}
