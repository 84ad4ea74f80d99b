import { sql, type SqlBool } from 'kysely';
import { spentDay } from '../../protocol/budgets.js';
import { SUBMISSION } from '../../protocol/steering.js';
import type { StoredTask } from '../store/records.js';
import type { Select } from '../store/table.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import type { ClaimRefusal } from '../tasks/claim-refusals.js';
import { needsAgent } from '../tasks/needs-agent.js';
import { dayBudget } from './day-spend.js';

export async function whySpent(uow: UnitOfWork): Promise<string | null> {
  return uow.caps.dayUsd === null ? null : spentDay(await dayBudget(uow));
}

export async function forDayBudget(
  uow: UnitOfWork,
  tasks: readonly StoredTask[],
): Promise<(ClaimRefusal | undefined)[]> {
  const message = await whySpent(uow);
  if (message === null) return [];
  const needs = await Promise.all(tasks.map((task) => needsAgent(uow, task)));
  return needs.map((waits) => (waits ? { code: 'day_budget_spent', message } : undefined));
}

/** Narrows the queue of a spent day to what may be free, so that no runner pages through all that waits. */
export async function withinDayBudget(uow: UnitOfWork): Promise<(queue: Select<'tasks'>) => Select<'tasks'>> {
  if ((await whySpent(uow)) === null) return (queue) => queue;
  const keys = (await uow.taskTypes.all({})).filter(({ execution }) => execution).map(({ key }) => key);
  const mayBeFree = sql<SqlBool>`("typeKey" || '' in (${sql.join(['', ...keys])})
    or exists (select 1 from runs where runs."taskId" = tasks.id)
    or exists (select 1 from artifacts where artifacts."taskId" = tasks.id and artifacts.type = ${SUBMISSION}))`;
  return (queue) => queue.where(mayBeFree);
}
