import { type Expression, sql, type SqlBool } from 'kysely';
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

/** Any other task surely needs an agent. */
async function mayBeFree(uow: UnitOfWork): Promise<Expression<SqlBool>> {
  const keys = (await uow.taskTypes.all({})).filter(({ execution }) => execution).map(({ key }) => key);
  return sql<SqlBool>`("typeKey" || '' in (${sql.join(['', ...keys])})
    or exists (select 1 from runs where runs."taskId" = tasks.id)
    or exists (select 1 from artifacts where artifacts."taskId" = tasks.id and artifacts.type = ${SUBMISSION}))`;
}

export async function forDayBudget(
  uow: UnitOfWork,
  tasks: readonly StoredTask[],
): Promise<(ClaimRefusal | undefined)[]> {
  const message = await whySpent(uow);
  if (message === null) return [];
  const ids = tasks.map(({ id }) => id);
  const query = uow.sql.selectFrom('tasks').select('id').where('id', 'in', ids);
  const doubtful = new Set((await query.where(await mayBeFree(uow)).execute()).map(({ id }) => id));
  const needs = await Promise.all(tasks.map(async (task) => !doubtful.has(task.id) || needsAgent(uow, task)));
  return needs.map((waits) => (waits ? { code: 'day_budget_spent', message } : undefined));
}

/** Narrows the queue of a spent day to what may be free, so that no runner pages through all that waits. */
export async function withinDayBudget(uow: UnitOfWork): Promise<(queue: Select<'tasks'>) => Select<'tasks'>> {
  if ((await whySpent(uow)) === null) return (queue) => queue;
  const condition = await mayBeFree(uow);
  return (queue) => queue.where(condition);
}
