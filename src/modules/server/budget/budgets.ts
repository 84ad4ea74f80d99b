import { type Budgets, capsOf, spendOf, type TaskBudget } from '../../protocol/budgets.js';
import type { Task } from '../../protocol/tasks.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { dayBudget } from './day-spend.js';

export async function budgets(uow: UnitOfWork): Promise<Budgets> {
  return { day: await dayBudget(uow), taskCaps: { usd: uow.caps.taskUsd, tokens: uow.caps.taskTokens } };
}

export async function taskBudget(uow: UnitOfWork, task: Task): Promise<TaskBudget> {
  const [{ day, taskCaps }, runs] = await Promise.all([budgets(uow), uow.runs.all({ taskId: task.id })]);
  return {
    spent: spendOf(...runs.map(({ output }) => output?.usage)),
    caps: capsOf(task.customFields, taskCaps),
    day,
  };
}
