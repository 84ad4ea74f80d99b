import type { Declaration } from '../../config/declarations.js';
import { SettingsError } from '../../errors/errors.js';
import * as kind from '../../config/setting-kinds.js';
import { type Environment, readVariable } from '../../config/settings.js';
import type { Adapter } from '../api/adapter.js';
import type { Parameter, ParameterSet, ParameterValues } from '../api/parameter.js';

/** The parameters that the host acts on itself, beside the adapter's own. */
export type AdapterParams = ParameterValues<ParameterSet> & {
  readonly timeoutSeconds: number;
  readonly logs: boolean;
  readonly binary?: string;
  readonly promptFile?: string;
  readonly runtimeDir?: string;
  readonly resume?: boolean;
  readonly mcp?: boolean;
};

/** A parameter in the form of the daemon's own settings. */
export interface ParameterDeclaration extends Declaration<unknown> {
  readonly name: string;
  readonly parameter: Parameter;
}

/** The longest time that a Node timer can hold, in seconds. */
const LARGEST_INTEGER = 2_147_483;

/** Every parameter of an adapter, with its variable: its own, then those that the host gives each adapter. */
export function declarationsOf(adapter: Adapter): ParameterDeclaration[] {
  const prefix = adapter.variablePrefix ?? `CONTROL_PLANE_${capitals(adapter.name)}`;
  const all = { ...adapter.parameters, ...hostParameters(adapter, prefix), ...adapter.parameters };
  return Object.entries(all).map(([name, parameter]) => ({
    name,
    parameter,
    variable: parameter.variable ?? `${prefix}_${capitals(name)}`,
    kind: kindOf(parameter),
    fallback: parameter.default === undefined ? null : String(parameter.default),
    meaning: parameter.description,
  }));
}

/** Every variable that the adapter reads, or passes to its agent. */
export function variablesOf(adapter: Adapter): string[] {
  const { credentials = [], variables = [] } = adapter;
  return [...declarationsOf(adapter).map(({ variable }) => variable), ...credentials, ...variables];
}

/** The variable that names the agent's executable, if the adapter has one. */
export function binaryVariable(adapter: Adapter): string | undefined {
  return declarationsOf(adapter).find(({ name }) => name === 'binary')?.variable;
}

/** `described` is `executor.params`, or null for a runner with no Agent description. */
export function readParameters(
  adapter: Adapter,
  described: Readonly<Record<string, unknown>> | null,
  environment: Environment,
): AdapterParams {
  const declarations = declarationsOf(adapter);
  const given = new Map(flatten(described ?? {}));
  const problems = unknownParameters(adapter, declarations, [...given.keys()]);

  const values = declarations.map((declaration) => {
    const { name, parameter, variable } = declaration;
    const fromVariable = !described || (parameter.source ?? 'description') !== 'description';
    const before = problems.length;
    const value = given.has(name)
      ? readDescribed(declaration, given.get(name), problems)
      : (readVariable({ ...declaration, fallback: null }, fromVariable ? environment : {}, problems) ??
        readValue(parameter, parameter.default) ??
        null);
    if (value === null && parameter.required && problems.length === before) {
      const place = fromVariable ? variable : `executor.params.${name}`;
      problems.push(`${place} is not set. The adapter ${adapter.name} needs it. ${parameter.description}`);
    }
    return [name, value ?? undefined] as const;
  });
  if (problems.length > 0) throw new SettingsError(...problems);
  // The daemon reads the prompt file with its own rights, so no description may name one; it has instructions.
  const params = Object.fromEntries(
    values.filter(([name]) => !described || name !== 'promptFile'),
  ) as AdapterParams;
  // The agent starts in its copy, where a relative path would name one of the repository's files.
  return params.binary?.includes('/') ? { ...params, binary: kind.absolutePath(params.binary) } : params;
}

// prettier-ignore
function hostParameters({ sessionKey, mcp }: Adapter, prefix: string): ParameterSet {
  return {
    timeoutSeconds: { type: 'integer', default: 3600, variable: `${prefix}_TIMEOUT`, description: 'Time limit of one turn, in seconds.' },
    promptFile: { type: 'path', source: 'variable', description: 'A file of further instructions, read again for each turn. Not read with an Agent description.' },
    ...(sessionKey && { resume: { type: 'boolean', default: true, description: "Continue the agent's session in the task's next turn." } }),
    ...(mcp && { mcp: { type: 'boolean', default: true, source: 'variable', description: "Offer the run's MCP tools." } }),
    logs: { type: 'boolean', default: true, source: 'variable', description: "Keep the agent's raw output on this host." },
    runtimeDir: { type: 'path', source: 'variable', description: 'Holds the raw logs, in `sessions/`. Default: the runtime folder.' },
  };
}

function kindOf({ type, choices }: Parameter): kind.Kind<NonNullable<unknown>> {
  if (choices) {
    return {
      expected: `one of ${choices.join(', ')}`,
      parse: (text) => choices.find((choice) => choice.toLowerCase() === text.toLowerCase()),
    };
  }
  const list: kind.Kind<string[]> = {
    expected: 'a list of strings',
    // An entry may hold spaces, as `Bash(git commit *)` does.
    parse: (text) => text.split(',').flatMap((entry) => entry.trim() || []),
  };
  const integer = kind.integer(1, LARGEST_INTEGER);
  return { string: kind.text, path: kind.path, boolean: kind.toggle, integer, list }[type];
}

/** A value from a description, or a default. Undefined if the parameter refuses it. */
export function readValue(parameter: Parameter, value: unknown): unknown {
  if (parameter.type === 'list') return isTextList(value) ? value : undefined;
  const isPlain = ['string', 'number', 'boolean'].includes(typeof value);
  return isPlain ? kindOf(parameter).parse(String(value)) : undefined;
}

export function isTextList(value: unknown): boolean {
  return Array.isArray(value) && value.every((entry) => typeof entry === 'string');
}

function readDescribed(
  { name, parameter, kind }: ParameterDeclaration,
  value: unknown,
  problems: string[],
): unknown {
  const parsed = readValue(parameter, value);
  if (parsed === undefined) problems.push(`executor.params.${name} must be ${kind.expected}.`);
  return parsed ?? null;
}

function unknownParameters(adapter: Adapter, declared: ParameterDeclaration[], given: string[]): string[] {
  const known = declared.filter(({ parameter }) => parameter.source !== 'variable').map(({ name }) => name);
  return given
    .filter((name) => !known.includes(name))
    .map(
      (name) => `executor.params.${name} is unknown. The adapter ${adapter.name} takes ${known.join(', ')}.`,
    );
}

function flatten(object: object, prefix = ''): [string, unknown][] {
  return Object.entries(object).flatMap(([key, value]: [string, unknown]): [string, unknown][] => {
    if (value === null || value === undefined) return [];
    const nested = typeof value === 'object' && !Array.isArray(value);
    return nested ? flatten(value, `${prefix}${key}.`) : [[prefix + key, value]];
  });
}

function capitals(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, '$1_$2')
    .replace(/\W/g, '_')
    .toUpperCase();
}
