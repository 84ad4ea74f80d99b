import { DECLARATIONS, type Declaration } from './declarations.js';
import { SettingsError } from '../errors/errors.js';

export type Environment = Readonly<Record<string, string | undefined>>;

type Topics = typeof DECLARATIONS;
type Values<Topic extends keyof Topics> = {
  readonly [Key in keyof Topics[Topic]]: Topics[Topic][Key] extends Declaration<infer Value> ? Value : never;
};

/** The validated variables, by topic. Times are in seconds and sizes in bytes. */
export class Settings {
  declare readonly connection: Values<'connection'>;
  declare readonly iam: Values<'iam'>;
  declare readonly host: Values<'host'>;
  declare readonly runner: Values<'runner'>;
  declare readonly agent: Values<'agent'>;
  declare readonly budget: Values<'budget'>;
  declare readonly pool: Values<'pool'>;
  declare readonly forge: Values<'forge'>;
  declare readonly notify: Values<'notify'>;
  declare readonly fleet: Values<'fleet'>;
  declare readonly skillHost: Values<'skillHost'>;
  declare readonly profile: Values<'profile'>;
  /** What the settings were read from, with flags laid over it. Nothing else reads `process.env`. */
  declare readonly environment: Environment;
}

/** Reads every declared variable, and reports all the bad ones together. */
export function readSettings(environment: Environment): Settings {
  const problems: string[] = [];
  const topics = Object.entries(DECLARATIONS).map(([topic, declarations]) => {
    const values = Object.entries<Declaration<unknown>>(declarations).map(([key, declaration]) => [
      key,
      readVariable(declaration, environment, problems),
    ]);
    return [topic, Object.fromEntries(values)] as const;
  });
  if (problems.length > 0) throw new SettingsError(...problems);
  return { ...Object.fromEntries(topics), environment } as Settings;
}

/** One variable's value. A blank one counts as unset; a bad one adds to `problems` and reads as null. */
export function readVariable<Value>(
  { variable, kind, fallback, secret }: Declaration<Value>,
  environment: Environment,
  problems: string[],
): Value | null {
  const text = environment[variable]?.trim() || fallback;
  if (text === null) return null;
  const value = kind.parse(text);
  if (value !== undefined) return value;
  const shown = secret || /[@{]/.test(text) ? 'not usable' : JSON.stringify(text.slice(0, 80));
  problems.push(`${variable} is ${shown}. It must be ${kind.expected}.`);
  return null;
}
