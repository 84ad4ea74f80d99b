import { path } from '../../control-plane/http/encoding.js';
import type { Schedule } from '../../protocol/team.js';
import { builtInOnly, listOf } from '../built-in-only.js';
import type { Operator } from '../commands/with-client.js';
import { print, printJson, table } from '../output.js';
import { oneLine } from '../progress.js';
import { type AddOptions, taskBody } from '../task/add-task.js';

interface Options {
  readonly json?: boolean;
}

interface ScheduleOptions extends AddOptions {
  readonly cron: string;
  readonly timeZone?: string;
  readonly name?: string;
}

function nameFrom(title: string): string {
  const words = title.toLowerCase().match(/[a-z\d]+/g) ?? ['schedule'];
  return words.slice(0, 5).join('-').slice(0, 64);
}

/** On the schedule's own clock. */
function nextOf({ nextAt, timeZone }: Schedule): string {
  return new Date(nextAt).toLocaleString('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' });
}

export async function addSchedule(
  { client }: Operator,
  title: string,
  options: ScheduleOptions,
): Promise<void> {
  const {
    cron,
    name = nameFrom(title),
    timeZone = new Intl.DateTimeFormat().resolvedOptions().timeZone,
  } = options;
  const task = await taskBody(client, title, options);
  const schedule = await client
    .ext<Schedule>('POST', '/schedules', { name, cron, timeZone, task })
    .catch(builtInOnly(client, 'A schedule'));
  if (options.json) printJson(schedule);
  else print(`The schedule ${name} adds its first task at ${nextOf(schedule)} (${schedule.timeZone}).`);
}

export async function listSchedules({ client }: Operator, { json }: Options): Promise<void> {
  const schedules = await listOf<Schedule>(client, '/schedules').catch(builtInOnly(client, 'A schedule'));
  if (json) return printJson(schedules);
  if (schedules.length === 0)
    return print('No schedules. Add one with "cpa schedule add <title> --cron <line>".');
  const rows = schedules.map((schedule) => {
    const { name, cron, timeZone, task, last, lastTask } = schedule;
    const outcome = last ? `${last.outcome}: ${last.cause ?? lastTask}` : '';
    return [name, cron, timeZone, nextOf(schedule), oneLine(String(task.title), 40), outcome];
  });
  print(...table([['NAME', 'CRON', 'ZONE', 'NEXT', 'TITLE', 'LAST TIME'], ...rows]));
}

export async function removeSchedule({ client }: Operator, name: string, { json }: Options): Promise<void> {
  const schedule = await client
    .ext<Schedule>('POST', path`/schedules/${name}:remove`)
    .catch(builtInOnly(client, 'A schedule'));
  if (json) printJson(schedule);
  else print(`The schedule ${name} is removed.`);
}
