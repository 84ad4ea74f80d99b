import type { Command } from 'commander';
import { type SettingsSources, settingsFrom } from '../config/settings-sources.js';
import { type Environment, Settings } from '../config/settings.js';

export function settingsSources(command: Command, flags?: Environment): SettingsSources {
  return { file: command.optsWithGlobals<{ settings?: string }>().settings, flags };
}

/** For the operator's commands, which start no Nest context. */
export function commandSettings(command: Command, flags?: Environment): Settings {
  return settingsFrom(settingsSources(command, flags), process.env);
}
