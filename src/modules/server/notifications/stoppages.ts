import { isData } from '../../validation/problems.js';
import { whySpent } from '../budget/spent-day.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { whoseTurnHasCome } from '../tasks/order-waits.js';
import { explainWait } from '../tasks/waits.js';
import type { Notice } from './notice.js';
import { about } from './task-notices.js';

/** A runner's restart is no news. */
const NO_RUNNER_SECONDS = 60;

export interface Finding extends Notice {
  /** The same for as long as the cause is. */
  readonly id: string;
  /** How long it must hold before people are told. */
  readonly graceSeconds: number;
}

/** The replicas of an agent share a provider, and so a pause. */
async function pausedAdapters(uow: UnitOfWork): Promise<Finding[]> {
  return (await uow.runnerReports.all({})).flatMap(({ principalId, status: { checks, agent } }) => {
    const check = isData(checks) && isData(checks.adapter) ? checks.adapter : {};
    if (!isData(check.details) || !check.details.paused) return [];
    const id = `adapter_paused ${principalId} ${String(check.details.adapter).slice(0, 100)}`;
    const summary = `${typeof agent === 'string' ? `The agent ${agent}` : 'A runner'} has stopped. ${String(check.cause)}`;
    return { id, event: 'work.adapter_paused', summary, task: null, graceSeconds: 0 };
  });
}

async function spentBudget(uow: UnitOfWork): Promise<Finding[]> {
  const summary = await whySpent(uow);
  return summary
    ? [{ id: 'budget_spent', event: 'work.budget_spent', summary, task: null, graceSeconds: 0 }]
    : [];
}

/** One task stands for all those of its assignee and repository, and one finding for an assignee. */
async function missingRunners(uow: UnitOfWork, isPaused: boolean): Promise<Finding[]> {
  const queue = uow.sql.selectFrom('tasks').select(['serial', 'record', 'internal']);
  const oldest = whoseTurnHasCome(uow, queue)
    .where('queueRank', 'is not', null)
    .where('status', '<>', 'blocked')
    .where('reservedFor', 'is', null)
    .where((eb) =>
      eb.not(eb.exists(eb.selectFrom('approvals').select('id').whereRef('gatedTaskId', '=', 'tasks.id'))),
    )
    .clearSelect()
    .select(({ fn }) => fn.min('serial').as('serial'))
    .groupBy(['assigneeId', 'repository']);
  const found: Finding[] = [];
  for (const task of await uow.tasks.all({}, { narrow: (tasks) => tasks.where('serial', 'in', oldest) })) {
    const wait = await explainWait(uow, task);
    if (wait?.code !== 'no_runner' && (wait?.code !== 'runner_not_ready' || isPaused)) continue;
    const id = `no_runner ${task.assigneeId}`;
    if (found.some((finding) => finding.id === id)) continue;
    found.push({
      id,
      event: 'work.no_runner',
      summary: wait.message,
      task: about(task),
      graceSeconds: NO_RUNNER_SECONDS,
    });
  }
  return found;
}

/** The reasons for which work stands still now. */
export async function findStoppages(uow: UnitOfWork): Promise<Finding[]> {
  const paused = await pausedAdapters(uow);
  return [...paused, ...(await spentBudget(uow)), ...(await missingRunners(uow, paused.length > 0))];
}
