export type PluginLog = Readonly<
  Record<'debug' | 'info' | 'warn' | 'error', (message: string, fields?: Record<string, unknown>) => void>
>;

/** The host's services, for a plugin's Nest module to inject. */
export abstract class PluginHost {
  /** The host's release, such as `1.2.0`. */
  abstract readonly version: string;
  abstract readonly log: PluginLog;

  /** One variable of the daemon's environment. */
  abstract variable(name: string): string | undefined;

  /** Has `value` masked in every log, transcript and report, and refused in every commit. */
  abstract addSecret(value: string): void;
}
