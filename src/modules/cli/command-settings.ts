import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import type { Command } from 'commander';
import { messageOf, SettingsError } from '../config/errors.js';
import { type Environment, readSettings, type Settings } from '../config/settings.js';

/** The settings of one command: its flags (as variables) over the environment over the `--settings` file. */
export function commandSettings(command: Command, flags: Environment = {}): Settings {
  const { settings: file } = command.optsWithGlobals<{ settings?: string }>();
  const given = Object.entries(flags).filter(([, value]) => value !== undefined);
  // The file's own path goes along, so that the sandbox can hide it.
  const fromFile = file ? { ...readEnvFile(file), CONTROL_PLANE_SETTINGS_FILE: resolve(file) } : {};
  return readSettings({ ...fromFile, ...process.env, ...Object.fromEntries(given) });
}

function readEnvFile(file: string): Environment {
  const { parse } = createRequire(import.meta.url)('dotenv') as typeof import('dotenv');
  try {
    return parse(new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file)));
  } catch (error) {
    throw new SettingsError(`The settings file ${file} cannot be read as UTF-8 text: ${messageOf(error)}`);
  }
}
