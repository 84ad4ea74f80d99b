import { sql, type SqlBool } from 'kysely';
import type { Page } from '../../protocol/common.js';
import { withinDayBudget } from '../budget/spent-day.js';
import { notFound } from '../http/api-error.js';
import { forCallersRunners } from '../repositories/takers.js';
import { cursorAt, limitOf, positionOf } from '../store/paging.js';
import type { StoredTask } from '../store/records.js';
import type { Select } from '../store/table.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { waitsOf } from './claim-refusals.js';
import { whoseTurnHasCome } from './order-waits.js';
import type { QueueFilter, Scope, TaskFilter } from './task-bodies.js';
import { queueRank } from './task-state.js';

const QUEUE = 'queue';
/** A place in the queue is `rank * RANK_SPAN + serial`. */
const RANK_SPAN = 2 ** 44;

function refuseProject({ projectId }: Scope): void {
  if (projectId) throw notFound('project', `${projectId}: the built-in server has no projects`);
}

/** Keeps the tasks whose public id, title or opening of the description holds `text`, in any letter case. */
export function containing(query: Select<'tasks'>, ...anyOf: string[]): Select<'tasks'> {
  const patterns = anyOf.map((text) => `%${text.toLowerCase().replace(/[!%_]/g, '!$&')}%`);
  return query.where((where) =>
    where.or(patterns.map((pattern) => sql<SqlBool>`search like ${pattern} escape '!'`)),
  );
}

export function listTasks(uow: UnitOfWork, filter: TaskFilter): Promise<Page<StoredTask>> {
  refuseProject(filter);
  const { status, systemStatusCategory, assigneeId, workspaceId, priority, typeKey, ownerId, q } = filter;
  const match = { status, systemStatusCategory, assigneeId, workspaceId, priority, typeKey, ownerId };
  return uow.tasks.page(match, filter, { narrow: (query) => (q ? containing(query, q) : query) });
}

function offered(uow: UnitOfWork, filter: QueueFilter, all: Select<'tasks'>): Select<'tasks'> {
  let query = whoseTurnHasCome(uow, all)
    .where('queueRank', 'is not', null)
    .where(sql<SqlBool>`coalesce("reservedFor", "assigneeId", ${uow.caller.id}) = ${uow.caller.id}`)
    .where(sql<SqlBool>`not exists (select 1 from approvals where "gatedTaskId" = tasks.id)`);
  // `|| ''` keeps both databases off indexes that also hold every finished task.
  if (filter.workspaceId) query = query.where(sql`"workspaceId" || ''`, '=', filter.workspaceId);
  if (filter.typeKey?.length) query = query.where(sql`"typeKey" || ''`, 'in', filter.typeKey);
  if (filter.cursor !== undefined) {
    const place = positionOf(QUEUE, filter.cursor);
    query = query.where(
      sql<SqlBool>`("queueRank", serial) > (${Math.floor(place / RANK_SPAN)}, ${place % RANK_SPAN})`,
    );
  }
  return query.orderBy('queueRank');
}

/** The tasks that the caller could claim, most urgent first and then oldest first. */
export async function availableWork(uow: UnitOfWork, filter: QueueFilter): Promise<Page<StoredTask>> {
  refuseProject(filter);
  const limit = limitOf(filter);
  const affordable = await withinDayBudget(uow);
  const found = await uow.tasks.placed(
    { assigneeId: filter.assignedToMe ? uow.caller.id : filter.assigneeId },
    { narrow: (all) => offered(uow, filter, affordable(all)), oldestFirst: true, limit: limit + 1 },
  );
  const tasks = found.slice(0, limit).map(([, task]) => task);
  const waits = await waitsOf(uow, tasks);
  const last = found.length > limit ? found[limit - 1] : undefined;
  return {
    items: await forCallersRunners(
      uow,
      tasks.filter((_task, place) => !waits[place]),
    ),
    nextCursor: last ? cursorAt(QUEUE, (queueRank(last[1]) ?? 0) * RANK_SPAN + last[0]) : null,
  };
}
