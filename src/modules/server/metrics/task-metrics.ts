import { sql } from 'kysely';
import type { Metrics } from '../../config/readiness.js';
import { stateOf, TASK_STATES, type TaskState } from '../../protocol/task-state.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { whoseTurnHasCome } from '../tasks/order-waits.js';
import { FINISHED_CATEGORIES, OPEN_CATEGORIES } from '../tasks/task-state.js';
import { gauge, type Sample, secondsSince } from './gauge.js';

const WAITING: readonly TaskState[] = ['review', 'verifying', 'blocked'];

interface Group {
  readonly state: TaskState;
  readonly count: number;
  readonly oldest?: string;
}

/** Finished tasks, which are nearly all, are counted in an index and never read. */
async function finishedGroups(uow: UnitOfWork): Promise<Group[]> {
  const rows = await uow.sql
    .selectFrom('tasks')
    .select(['systemStatusCategory', sql<number>`count(*)`.as('count')])
    .where('systemStatusCategory', 'in', FINISHED_CATEGORIES)
    .groupBy('systemStatusCategory')
    .execute();
  return rows.map(({ count, ...facts }) => ({
    count,
    state: stateOf({ ...facts, verification: null, activeClaimId: null }),
  }));
}

/** An open task is out of the queue while it is claimed or verified. */
async function openGroups(uow: UnitOfWork): Promise<Group[]> {
  const rows = await uow.sql
    .selectFrom('tasks')
    .select([
      'systemStatusCategory',
      'verificationStatus',
      sql<string | null>`case when "queueRank" is null then 'held' end`.as('held'),
      sql<number>`count(*)`.as('count'),
      sql<string>`min("updatedAt")`.as('oldest'),
    ])
    .where('systemStatusCategory', 'in', OPEN_CATEGORIES)
    .groupBy(['systemStatusCategory', 'verificationStatus', 'held'])
    .execute();
  return rows.map(({ systemStatusCategory, verificationStatus: status, held, count, oldest }) => ({
    state: stateOf({ systemStatusCategory, verification: status ? { status } : null, activeClaimId: held }),
    count,
    oldest,
  }));
}

/** A task that waits for its start time or for another task is where it should be, and does not count. */
async function queuedSince(uow: UnitOfWork): Promise<string | null> {
  const { since } = await whoseTurnHasCome(
    uow,
    uow.sql.selectFrom('tasks').select(['serial', 'record', 'internal']),
  )
    .clearSelect()
    .select(
      sql<string | null>`min(case when "startsAt" > "updatedAt" then "startsAt" else "updatedAt" end)`.as(
        'since',
      ),
    )
    .where('systemStatusCategory', 'in', ['backlog', 'active'])
    .where('queueRank', 'is not', null)
    .executeTakeFirstOrThrow();
  return since;
}

export async function taskMetrics(uow: UnitOfWork): Promise<Metrics> {
  const groups = [...(await finishedGroups(uow)), ...(await openGroups(uow))];
  const inState = (state: TaskState): Group[] => groups.filter((group) => group.state === state);
  const counts = TASK_STATES.map((state): Sample => [
    inState(state).reduce((sum, { count }) => sum + count, 0),
    { state },
  ]);
  const ages = WAITING.map((state): Sample => [
    Math.max(0, ...inState(state).map(({ oldest }) => secondsSince(oldest, uow.now))),
    { state },
  ]);
  return Promise.all([
    gauge('cpa_tasks', 'Tasks by state.', counts),
    gauge('cpa_task_oldest_wait_seconds', 'The longest time for which a waiting task has not changed.', [
      [secondsSince(await queuedSince(uow), uow.now), { state: 'queued' }],
      ...ages,
    ]),
  ]);
}
