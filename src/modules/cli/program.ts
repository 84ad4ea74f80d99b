import { Command, CommanderError } from 'commander';
import { CodedError, messageOf, SettingsError } from '../errors/errors.js';
import { VERSION } from '../config/version.js';
import { plain } from '../logging/plain-text.js';
import { addAgentCommands } from './commands/agent.js';
import { addBackupCommands } from './commands/backup.js';
import { addDaemonCommands } from './commands/daemon.js';
import { addDoctorCommand } from './commands/doctor.js';
import { addPeopleCommands } from './commands/people.js';
import { addScheduleCommands } from './commands/schedule.js';
import { addInitCommand } from './commands/init.js';
import { addTaskCommands } from './commands/task.js';
import { addWorkspaceCommands } from './commands/workspace.js';

/**
 * Each `commands/*.ts` file declares its commands and loads their code only when one runs,
 * so that `--help` and the operator's commands do not pay for starting Nest.
 */
function createProgram(): Command {
  const program = new Command('cpa')
    .description(
      'Turns queued tasks into reviewed git branches, with a coding agent in an isolated worktree.',
    )
    .version(VERSION)
    .option('--settings <file>', 'read variables from an env file; those already set win')
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  addDaemonCommands(program);
  addTaskCommands(program);
  addScheduleCommands(program);
  addPeopleCommands(program);
  addAgentCommands(program);
  addWorkspaceCommands(program);
  addBackupCommands(program);
  addInitCommand(program);
  addDoctorCommand(program);
  return program;
}

/** Runs one command line. Exit status: 1 for a failure, 2 for bad usage or settings. */
export async function runProgram(argv: readonly string[]): Promise<void> {
  try {
    await createProgram().parseAsync(argv);
  } catch (error) {
    process.exitCode = report(error);
  }
}

function report(error: unknown): number {
  if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
  const unexpected = error instanceof Error && !(error instanceof CodedError);
  const lines =
    error instanceof SettingsError ? error.problems : [(unexpected && error.stack) || messageOf(error)];
  for (const line of lines) process.stderr.write(`cpa: ${plain(line)}\n`);
  return error instanceof SettingsError ? 2 : 1;
}
