import type { Metrics } from '../../config/readiness.js';
import { dayBudget, totalSpend } from '../budget/day-spend.js';
import { liveSessions } from '../repositories/offers.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { gauge, type Sample, secondsSince } from './gauge.js';
import { taskMetrics } from './task-metrics.js';

/** The part of a kind before its colon is the label, since the rest may be an address. */
async function outboxMetrics(uow: UnitOfWork): Promise<Metrics> {
  const groups = await uow.sql
    .selectFrom('outbox')
    .select(({ fn }) => ['kind', 'failures', fn.countAll<number>().as('count'), fn.min('dueAt').as('dueAt')])
    .groupBy(['kind', 'failures'])
    .execute();
  const counts = groups.map(({ kind, failures, count }): Sample => [
    count,
    { kind: kind.replace(/:.*/s, ''), state: failures > 0 ? 'failing' : 'waiting' },
  ]);
  const overdue = Math.max(0, ...groups.map(({ dueAt }) => secondsSince(dueAt, uow.now)));
  return Promise.all([
    gauge('cpa_outbox_messages', 'Calls to the outside that are still to be made.', counts),
    gauge('cpa_outbox_overdue_seconds', 'How long the oldest of those calls has been due.', [[overdue]]),
  ]);
}

async function spendMetrics(uow: UnitOfWork): Promise<Metrics> {
  const { spentUsd, capUsd } = await dayBudget(uow);
  return Promise.all([
    gauge('cpa_spend_today_usd', 'What all runners have spent since midnight in UTC.', [[spentUsd]]),
    gauge('cpa_spend_usd', 'What all runners have spent on all days.', [[await totalSpend(uow)]]),
    gauge(
      'cpa_budget_day_usd',
      "The cap on a day's spend, if there is one.",
      capUsd === null ? [] : [[capUsd]],
    ),
  ]);
}

async function runnerMetrics(uow: UnitOfWork): Promise<Metrics> {
  const { length } = await liveSessions(uow);
  return [await gauge('cpa_sessions', 'Live sessions. Each connected runner has one.', [[length]])];
}

/** The figures that are read from the database. Servers that share one all give the same. */
export async function storedMetrics(uow: UnitOfWork): Promise<Metrics> {
  const parts = [taskMetrics, outboxMetrics, spendMetrics, runnerMetrics];
  return (await Promise.all(parts.map((read) => read(uow)))).flat();
}
