import { sql } from 'kysely';
import { type DayBudget, nextMidnight, spendOf } from '../../protocol/budgets.js';
import type { JsonObject } from '../../protocol/common.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

/** A counter holds whole numbers. */
const UNITS_PER_USD = 1e8;
/** Keeps a runner's wild figure from overflowing the counter. */
const MOST_USD = 1e6;

const counterOf = ({ now }: UnitOfWork): string => `spent:${now.slice(0, 10)}`;
const unitsOf = (output: JsonObject | null): number =>
  Math.round(Math.min(spendOf(output?.usage).usd, MOST_USD) * UNITS_PER_USD);

/** Money counts on the day that it is reported, so a run over midnight is split between two days. */
export async function countSpend(
  uow: UnitOfWork,
  outputBefore: JsonObject | null,
  outputNow: JsonObject | null,
): Promise<void> {
  const value = unitsOf(outputNow) - unitsOf(outputBefore);
  if (value === 0) return;
  await uow.sql
    .insertInto('counters')
    .values({ name: counterOf(uow), value })
    .onConflict((known) => known.column('name').doUpdateSet({ value: sql`counters.value + excluded.value` }))
    .execute();
}

/** What all runners have spent today. */
export async function dayBudget(uow: UnitOfWork): Promise<DayBudget> {
  const counter = await uow.sql
    .selectFrom('counters')
    .select('value')
    .where('name', '=', counterOf(uow))
    .executeTakeFirst();
  return {
    spentUsd: Math.max(counter?.value ?? 0, 0) / UNITS_PER_USD,
    capUsd: uow.caps.dayUsd,
    resetsAt: nextMidnight(Date.parse(uow.now)),
  };
}

/** What all runners have spent on all days, in US dollars. */
export async function totalSpend(uow: UnitOfWork): Promise<number> {
  const days = await uow.sql
    .selectFrom('counters')
    .select('value')
    .where('name', 'like', 'spent:%')
    .execute();
  return days.reduce((sum, { value }) => sum + value, 0) / UNITS_PER_USD;
}
