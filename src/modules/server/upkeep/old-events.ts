import { newestSequence } from '../events/event-log.js';
import type { NewEvent, UnitOfWork } from '../store/unit-of-work.js';
import { isFinished } from '../tasks/task-state.js';

const ROWS = 500;

function taskIdIn(record: string): string | null {
  const { entityType, entityId, payload } = JSON.parse(record) as NewEvent;
  if (entityType === 'task') return entityId;
  return typeof payload.taskId === 'string' ? payload.taskId : null;
}

/** Walks the log from its start, a batch at each call, and deletes the old events that are not an open task's. */
export function oldEvents(): (uow: UnitOfWork, cutOff: string) => Promise<boolean> {
  let passed = 0;
  return async (uow, cutOff) => {
    const batch = await uow.sql
      .selectFrom('events')
      .select(['serial', 'occurredAt', 'record'])
      .where('serial', '>', passed)
      // The newest stays, so that SQLite never gives out its number again.
      .where('serial', '<', await newestSequence(uow))
      .orderBy('serial')
      .limit(ROWS)
      .execute();
    const old = batch
      .filter(({ occurredAt }) => occurredAt < cutOff)
      .map(({ serial, record }) => ({ serial, taskId: taskIdIn(record) }));
    const tasks = await uow.tasks.withIds([...new Set(old.flatMap(({ taskId }) => taskId ?? []))]);
    const open = new Set(tasks.filter((task) => !isFinished(task)).map(({ id }) => id));
    const serials = old.filter(({ taskId }) => !open.has(taskId ?? '')).map(({ serial }) => serial);
    if (serials.length > 0) await uow.sql.deleteFrom('events').where('serial', 'in', serials).execute();
    passed = batch.at(-1)?.serial ?? passed;
    return old.length === ROWS;
  };
}
