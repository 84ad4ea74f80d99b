import {
  getMetadataStorage,
  IS_OPTIONAL,
  validateSync,
  type ValidationError,
  type ValidationOptions,
  ValidationTypes,
} from 'class-validator';
import { childPath, type Data, type FieldProblem, isData, shapeProblems, UNKNOWN_FIELD } from './problems.js';
import { withQuoteHints } from './quote-hints.js';

export type Class<Instance extends object = object> = new () => Instance;

export interface FieldType {
  /** Completes the sentence "… must be …". */
  readonly expected: string;
  readonly schema: Data;
  readonly constraints: (options: ValidationOptions) => PropertyDecorator[];
  /** Runs before validation, so it passes on what it cannot convert. */
  readonly convert: (value: unknown) => unknown;
}

export const KEEPS_NULL = Symbol('keeps null');

/** The decorated fields of a class. */
export function fieldsOf(type: Class): Map<string, FieldType & { required: boolean; keepsNull: boolean }> {
  const metadata = getMetadataStorage().getTargetValidationMetadatas(type, '', true, false);
  const typed = metadata.filter((entry) => entry.type === ValidationTypes.WHITELIST);
  return new Map(
    typed.map(({ propertyName, context }) => {
      const optional = metadata.find(
        (entry) => entry.propertyName === propertyName && entry.name === IS_OPTIONAL,
      );
      const facts = { required: !optional, keepsNull: optional?.context === KEEPS_NULL };
      return [propertyName, { ...(context as FieldType), ...facts }];
    }),
  );
}

export function schemaOf(type: Class): Data {
  const fields = [...fieldsOf(type)];
  const defaults = new type() as Data;
  const properties = fields.map(([name, { schema }]) => {
    return [
      name,
      { ...schema, default: typeof defaults[name] === 'object' ? undefined : defaults[name] },
    ] as const;
  });
  return {
    title: type.name,
    type: 'object',
    properties: Object.fromEntries(properties),
    required: fields.filter(([, { required }]) => required).map(([name]) => name),
    additionalProperties: false,
  };
}

/** class-transformer would also rebuild free-form values, and drop keys such as `constructor` from them. */
export function instantiate<Instance extends object>(type: Class<Instance>, given: Data): Instance {
  const fields = fieldsOf(type);
  const instance = new type();
  for (const [name, value] of Object.entries(given)) {
    const field = fields.get(name);
    // The quotes keep a name such as `__proto__` from changing the instance before it is refused.
    if (!field) (instance as Data)[name in Object.prototype ? `"${name}"` : name] = value;
    else if (value !== null || field.keepsNull) (instance as Data)[name] = field.convert(value);
  }
  return instance;
}

/** Reads parsed data as a class, with its defaults. A field named in `problems` holds no usable value. */
export function readAs<Instance extends object>(
  type: Class<Instance>,
  given: unknown,
  root: string,
): { instance: Instance; problems: FieldProblem[] } {
  if (!isData(given))
    return { instance: new type(), problems: [{ path: root, message: 'must be a mapping' }] };
  const instance = instantiate(type, given);
  const options = {
    whitelist: true,
    forbidNonWhitelisted: true,
    forbidUnknownValues: false,
    stopAtFirstError: true,
  };
  return { instance, problems: flatten(validateSync(instance, options), root) };
}

/** The same for YAML, whose size after parsing is not limited by that of its text. */
export const readDocument: typeof readAs = (type, given, root) => {
  const problems = shapeProblems(given, root);
  if (problems.length > 0) return { instance: new type(), problems };
  const read = readAs(type, given, root);
  const check = (value: unknown): FieldProblem[] => readAs(type, value, root).problems;
  return { ...read, problems: withQuoteHints(read.problems, given, root, check) };
};

function flatten(errors: readonly ValidationError[], parent: string, inList = false): FieldProblem[] {
  return errors.flatMap(({ property, value, constraints = {}, children = [] }) => {
    const path = childPath(parent, inList ? +property : property);
    const [message] = Object.values(constraints);
    if (constraints[ValidationTypes.WHITELIST]) return { path, message: UNKNOWN_FIELD };
    if (message === undefined) return flatten(children, path, Array.isArray(value));
    return { path, message: value === undefined ? 'is required' : message };
  });
}
