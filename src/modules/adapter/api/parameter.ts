interface ValueTypes {
  string: string;
  /** Made absolute, with `~` expanded. */
  path: string;
  /** From 1 upwards. */
  integer: number;
  boolean: boolean;
  /** In a variable, the entries are separated by commas. */
  list: readonly string[];
}

/** One setting of an adapter, which comes from `executor.params` of an Agent description or from a variable. */
export interface Parameter {
  readonly type: keyof ValueTypes;
  readonly description: string;
  readonly default?: ValueTypes[keyof ValueTypes];
  readonly required?: boolean;
  readonly choices?: readonly string[];
  /** Default: the adapter's `variablePrefix`, then the parameter's name in capitals. */
  readonly variable?: string;
  /**
   * What decides when the runner has an Agent description: the description alone (the default),
   * the variable alone, or the description and else the variable.
   */
  readonly source?: 'description' | 'variable' | 'both';
}

/** By name. A name with a dot, such as `tools.allow`, is nested in an Agent description. */
export type ParameterSet = Readonly<Record<string, Parameter>>;

type Value<Declared extends Parameter> = Declared extends { choices: readonly (infer Choice)[] }
  ? Choice
  : ValueTypes[Declared['type']];

export type ParameterValues<Declared extends ParameterSet> = {
  readonly [Name in keyof Declared]: Declared[Name] extends { default: unknown } | { required: true }
    ? Value<Declared[Name]>
    : Value<Declared[Name]> | undefined;
};

/** The two parameters that every agent CLI has. */
export function cliParameters(program: string): {
  binary: { type: 'string'; default: string; source: 'variable'; description: string };
  model: { type: 'string'; description: string };
} {
  return {
    binary: { type: 'string', default: program, source: 'variable', description: "The agent's executable." },
    model: { type: 'string', description: "The model. Default: the agent's own choice." },
  };
}
