import type { Command } from 'commander';
import { jsonFlag } from './flags.js';

export function addWorkspaceCommands(program: Command): void {
  const workspace = program
    .command('workspace')
    .description("see and clear the working copies on this host's disk");

  workspace
    .command('list')
    .description('show each task folder, its size and why it is kept')
    .addOption(jsonFlag())
    .action(async (options: { json?: boolean }, command: Command) => {
      await (await import('../workspace/manage-workspaces.js')).listWorkspaces(options, command);
    });

  workspace
    .command('remove')
    .description("save a task folder's work to refs of the mirror, then remove it; the branch stays")
    .argument('<id>', "the task's public id")
    .option('--force', 'remove it even if some work cannot be saved')
    .addOption(jsonFlag())
    .action(async (id: string, options: { json?: boolean; force?: boolean }, command: Command) => {
      await (await import('../workspace/manage-workspaces.js')).removeWorkspace(id, options, command);
    });
}
