import type { Command } from 'commander';
import { jsonFlag } from './flags.js';
import { withClient } from './with-client.js';

/** Flags of `task add` that can hold for one task only. */
const ONE_TASK_ONLY = ['--id', '--after', '--start-at', '--issue'];

const child = (parent: Command | undefined, name: string): Command | undefined =>
  parent?.commands.find((command) => command.name() === name);

/** Call it once `task add` is declared, whose flags it takes over. */
export function addScheduleCommands(program: Command): void {
  const schedule = program
    .command('schedule')
    .description('add tasks at regular times (built-in server only)');

  const add = schedule
    .command('add')
    .description('add a task at each time of a cron line, unless the last one is still open')
    .argument('<title>', "each task's title")
    .requiredOption('--cron <line>', 'minute, hour, day, month and weekday, such as "0 9 * * 1-5"')
    .option('--time-zone <zone>', "such as Europe/Berlin (default: this machine's)")
    .option('--name <name>', "the schedule's name (default: from the title)")
    .action(withClient(async () => (await import('../schedule/manage-schedules.js')).addSchedule));
  for (const option of child(child(program, 'task'), 'add')?.options ?? [])
    if (!ONE_TASK_ONLY.includes(option.long ?? '')) add.addOption(option);

  schedule
    .command('list')
    .description('list schedules, with what each did last')
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../schedule/manage-schedules.js')).listSchedules));

  schedule
    .command('remove')
    .description('remove a schedule; its tasks stay')
    .argument('<name>', "the schedule's name")
    .addOption(jsonFlag())
    .action(withClient(async () => (await import('../schedule/manage-schedules.js')).removeSchedule));
}
