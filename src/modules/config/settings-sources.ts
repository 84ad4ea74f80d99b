import { resolve } from 'node:path';
import { readEnvFile } from './env-file.js';
import { type Environment, Settings, readSettings } from './settings.js';

export interface SettingsSources {
  /** An env file, which gives way to the process's variables. */
  readonly file?: string;
  /** A command's flags, as variables. They win over all else. */
  readonly flags?: Environment;
  /** Leaves the process's variables out. */
  readonly isolated?: boolean;
}

/** Lays the sources over one another, and validates the result. */
export function settingsFrom({ file, flags = {} }: SettingsSources, variables: Environment): Settings {
  const given = Object.entries(flags).filter(([, value]) => value !== undefined);
  // The file's own path goes along, so that the sandbox can hide it.
  const fromFile = file ? { ...readEnvFile(file), CONTROL_PLANE_SETTINGS_FILE: resolve(file) } : {};
  const set = Object.entries(variables).filter(([name, value]) => value?.trim() || !(name in fromFile));
  return readSettings({ ...fromFile, ...Object.fromEntries([...set, ...given]) });
}
