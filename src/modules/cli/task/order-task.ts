import { path } from '../../control-plane/http/encoding.js';
import { SettingsError } from '../../errors/errors.js';
import type { Task } from '../../protocol/tasks.js';
import type { TaskOrderBody } from '../../protocol/team.js';
import { builtInOnly } from '../built-in-only.js';
import type { Operator } from '../commands/with-client.js';
import { print, printJson } from '../output.js';
import { startTime } from './start-time.js';
import { readStanding } from './task-standing.js';

interface OrderOptions {
  readonly after?: string[] | false;
  readonly startAt?: string;
  readonly json?: boolean;
}

export async function orderTask(
  { client }: Operator,
  reference: string,
  { after, startAt, json }: OrderOptions,
): Promise<void> {
  if (after === undefined && startAt === undefined)
    throw new SettingsError('Give --after, --no-after or --start-at.');
  const order: TaskOrderBody = {
    after: after === false ? [] : after,
    startDate: startAt === undefined ? undefined : await startTime(startAt),
  };
  const task = await client
    .ext<Task>('PUT', path`/tasks/${reference}/order`, order)
    .catch(builtInOnly(client, 'task order'));
  if (json) printJson(task);
  else print((await readStanding(client, task))?.wait?.message ?? `${task.publicId} is no longer held back.`);
}
