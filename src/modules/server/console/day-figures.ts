import { setImmediate as yieldToOthers } from 'node:timers/promises';
import { DAY_SECONDS } from '../../concurrency/timers.js';
import type { Run } from '../../protocol/runs.js';
import { isData } from '../../validation/problems.js';
import { after } from '../clock.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import type { DayFigures } from './views.js';

const DAYS = 14;
const BATCH = 500;

/** In batches, since SQLite holds up every other request while it reads. */
async function* runsSince(uow: UnitOfWork, since: string): AsyncGenerator<Run[]> {
  const first = await uow.runs.placed(
    {},
    {
      narrow: (runs) => runs.where('startedAt', '>=', since).orderBy('startedAt'),
      oldestFirst: true,
      limit: 1,
    },
  );
  for (let next = first[0]?.[0]; next !== undefined; await yieldToOthers()) {
    const from: number = next;
    const batch = await uow.runs.placed(
      {},
      { narrow: (runs) => runs.where('serial', '>=', from), oldestFirst: true, limit: BATCH + 1 },
    );
    yield batch.slice(0, BATCH).map(([, run]) => run);
    next = batch[BATCH]?.[0];
  }
}

function costOf({ output }: Run): number {
  const cost = isData(output?.usage) ? output.usage.costUsd : 0;
  return typeof cost === 'number' && cost > 0 ? cost : 0;
}

/** The last two weeks, oldest first. A run counts on the day that it started, `utcOffset` minutes east of UTC. */
export async function dayFigures(uow: UnitOfWork, utcOffset: number): Promise<DayFigures[]> {
  const dayOf = (time: string): string => after(time, utcOffset * 60).slice(0, 10);
  const days = new Map<string, DayFigures>();
  for (let back = DAYS - 1; back >= 0; back--) {
    const day = dayOf(after(uow.now, -back * DAY_SECONDS));
    days.set(day, { day, succeeded: 0, failed: 0, other: 0, costUsd: 0 });
  }
  for await (const runs of runsSince(uow, after(uow.now, -DAYS * DAY_SECONDS))) {
    for (const run of runs) {
      const figures = days.get(dayOf(run.startedAt));
      if (!figures) continue;
      figures[run.status === 'succeeded' || run.status === 'failed' ? run.status : 'other']++;
      figures.costUsd += costOf(run);
    }
  }
  return [...days.values()];
}
