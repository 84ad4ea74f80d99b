import type { Command } from 'commander';
import type { Settings } from '../../config/settings.js';
import { positive } from './flags.js';

const DATA_DIR = [
  '--data-dir <folder>',
  "where the server's state is kept (CONTROL_PLANE_DATA_DIR)",
] as const;

async function settingsOf(command: Command): Promise<Settings> {
  const { commandSettings } = await import('../command-settings.js');
  return commandSettings(command, { CONTROL_PLANE_DATA_DIR: command.opts<{ dataDir?: string }>().dataDir });
}

export function addBackupCommands(program: Command): void {
  program
    .command('backup')
    .description("copy the built-in server's database to a file, also while the server runs")
    .argument('<file>', 'a new file, or - for standard output')
    .option(...DATA_DIR)
    .action(async (file: string, _options: object, command: Command) => {
      await (await import('../backup/backup.js')).backup(await settingsOf(command), file);
    });

  program
    .command('restore')
    .description('fill an empty database, SQLite or PostgreSQL, from a backup of either')
    .argument('<file>', 'the backup, or - for standard input')
    .option(...DATA_DIR)
    .option(
      '--skip-ids <count>',
      'leave so many task numbers unused, for tasks added since the backup',
      positive,
    )
    .action(async (file: string, { skipIds = 0 }: { skipIds?: number }, command: Command) => {
      await (await import('../backup/restore.js')).restore(await settingsOf(command), file, skipIds);
    });
}
