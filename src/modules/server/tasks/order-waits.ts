import { sql, type SqlBool } from 'kysely';
import { stateOf } from '../../protocol/task-state.js';
import { utcTime } from '../clock.js';
import type { StoredTask } from '../store/records.js';
import type { Select } from '../store/table.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import type { ClaimRefusal } from './claim-refusals.js';
import { linksFrom } from './order.js';

type Waits = Promise<(ClaimRefusal | undefined)[]>;

function waitFor({ publicId }: StoredTask, open: readonly StoredTask[]): ClaimRefusal | undefined {
  const cancelled = open.find(({ status }) => status === 'cancelled')?.publicId;
  if (cancelled) {
    const others = open
      .filter(({ status }) => status !== 'cancelled')
      .map((task) => `--after ${task.publicId}`);
    const remedy = `Retry that task, or go on without it: cpa task edit ${publicId} ${others.sort().join(' ') || '--no-after'}`;
    return {
      code: 'predecessor_cancelled',
      message: `${publicId} waits for ${cancelled}, which was cancelled. ${remedy}`,
    };
  }
  const named = open
    .map((task) => `${task.publicId} (${stateOf(task)})`)
    .sort()
    .join(', ');
  return named ? { code: 'predecessor_open', message: `${publicId} waits for ${named}.` } : undefined;
}

export async function forPredecessors(uow: UnitOfWork, tasks: readonly StoredTask[]): Waits {
  const links = await linksFrom(
    uow,
    tasks.map(({ id }) => id),
  );
  const predecessors = await uow.tasks.withIds([...new Set(links.map(({ predecessorId }) => predecessorId))]);
  const open = predecessors.filter(({ status }) => status !== 'done');
  return tasks.map((task) => {
    const own = links.filter(({ taskId }) => taskId === task.id).map(({ predecessorId }) => predecessorId);
    return waitFor(
      task,
      open.filter(({ id }) => own.includes(id)),
    );
  });
}

export function forStart({ now }: UnitOfWork, tasks: readonly StoredTask[]): Waits {
  return Promise.resolve(
    tasks.map(({ publicId, startDate }) => {
      const start = utcTime(startDate) ?? now;
      const message = `${publicId} starts at ${start.replace('.000', '')}.`;
      return start > now ? { code: 'start_not_reached', message, details: { startDate: start } } : undefined;
    }),
  );
}

/** The same two rules in SQL, so that no runner pages through all that waits. */
export function whoseTurnHasCome({ now }: UnitOfWork, queue: Select<'tasks'>): Select<'tasks'> {
  return queue.where(sql<SqlBool>`("startsAt" is null or "startsAt" <= ${now})`).where(
    sql<SqlBool>`not exists (select 1 from predecessors join tasks as earlier on earlier.id = "predecessorId"
      where "taskId" = tasks.id and earlier.status <> 'done')`,
  );
}
