import { resolve } from 'node:path';
import type { Command } from 'commander';
import { readEnvFile } from '../config/env-file.js';
import { type Environment, readSettings, type Settings } from '../config/settings.js';

/** The settings of one command: its flags (as variables) over the environment over the `--settings` file. */
export function commandSettings(command: Command, flags: Environment = {}): Settings {
  const { settings: file } = command.optsWithGlobals<{ settings?: string }>();
  const given = Object.entries(flags).filter(([, value]) => value !== undefined);
  // The file's own path goes along, so that the sandbox can hide it.
  const fromFile = file ? { ...readEnvFile(file), CONTROL_PLANE_SETTINGS_FILE: resolve(file) } : {};
  const set = Object.entries(process.env).filter(([name, value]) => value?.trim() || !(name in fromFile));
  return readSettings({ ...fromFile, ...Object.fromEntries([...set, ...given]) });
}
