import { sql } from 'kysely';
import type { ControlPlaneEvent, EventFilter, EventQuery } from '../../protocol/events.js';
import { cursorAt, positionOf } from '../store/paging.js';
import type { NewEvent, UnitOfWork } from '../store/unit-of-work.js';

const LIST = 'ec1';
const ROWS_PER_INSERT = 500;

export const eventCursor = (sequence: number): string => cursorAt(LIST, sequence);
export const eventSequence = (cursor: string): number => positionOf(LIST, cursor);

/**
 * Numbers are drawn under a lock that lasts until the commit, so events become visible in their order
 * and no cursor can pass one that is still to come.
 */
export async function appendEvents(uow: UnitOfWork): Promise<void> {
  if (uow.events.length === 0) return;
  const rows = uow.events.map((event) => {
    const { type, entityType, entityId, actorId, workspaceId, occurredAt } = event;
    return { type, entityType, entityId, actorId, workspaceId, occurredAt, record: JSON.stringify(event) };
  });
  await uow.acquireLock('events');
  for (let start = 0; start < rows.length; start += ROWS_PER_INSERT) {
    await uow.sql
      .insertInto('events')
      .values(rows.slice(start, start + ROWS_PER_INSERT))
      .execute();
  }
}

export async function newestSequence(uow: UnitOfWork): Promise<number> {
  const { newest } = await uow.sql
    .selectFrom('events')
    .select(sql<number | null>`max(serial)`.as('newest'))
    .executeTakeFirstOrThrow();
  return newest ?? 0;
}

export interface EventRange {
  readonly after: number;
  readonly upTo?: number;
  readonly limit: number;
  /** Takes the last `limit` of the range. They still come oldest first. */
  readonly fromEnd?: boolean;
}

export async function readEvents(
  uow: UnitOfWork,
  { after, upTo, limit, fromEnd }: EventRange,
  filter: EventQuery = {},
): Promise<ControlPlaneEvent[]> {
  let query = uow.sql.selectFrom('events').select(['serial', 'record']).where('serial', '>', after);
  if (upTo !== undefined) query = query.where('serial', '<=', upTo);
  for (const column of ['entityId', 'entityType', 'workspaceId', 'actorId'] as const) {
    if (filter[column] !== undefined) query = query.where(column, '=', filter[column]);
  }
  const { types = [] } = filter;
  if (types.length > 0) {
    query = query.where((eb) =>
      eb.or(types.map((prefix) => eb(sql`substr(type, 1, ${sql.lit(prefix.length)})`, '=', prefix))),
    );
  }
  const rows = await query
    .orderBy('serial', fromEnd ? 'desc' : 'asc')
    .limit(sql.lit(limit))
    .execute();
  return (fromEnd ? rows.reverse() : rows).map(({ serial, record }) => ({
    cursor: eventCursor(serial),
    sequence: serial,
    ...(JSON.parse(record) as NewEvent),
  }));
}

export function passes(event: ControlPlaneEvent, { types = [], workspaceId }: EventFilter): boolean {
  if (workspaceId !== undefined && event.workspaceId !== workspaceId) return false;
  return types.length === 0 || types.some((prefix) => event.type.startsWith(prefix));
}
