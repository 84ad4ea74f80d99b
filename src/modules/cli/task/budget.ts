import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ifNotFound } from '../../control-plane/errors.js';
import { path } from '../../control-plane/http/encoding.js';
import { taskSpend } from '../../control-plane/spend.js';
import { SettingsError } from '../../errors/errors.js';
import {
  BUDGET_FIELDS,
  type Caps,
  capsOf,
  dollars,
  reaches,
  type Spend,
  spentDay,
  TAIMEN_TOKENS_FIELD,
  type TaskBudget,
} from '../../protocol/budgets.js';
import { stateOf } from '../../protocol/task-state.js';
import type { Task } from '../../protocol/tasks.js';
import { isBuiltIn } from '../built-in-only.js';
import type { BudgetFlag } from '../commands/flags.js';

/** Only the built-in server knows the day's. */
export type ShownBudget = Omit<TaskBudget, 'day'> & Partial<TaskBudget>;

const NO_CAPS: Caps = { usd: null, tokens: null };

export async function budgetFields(
  client: ControlPlaneClient,
  flag: BudgetFlag | undefined,
): Promise<Record<string, number>> {
  if (!flag) return {};
  const isRefused = flag.unit === 'tokens' && !(await isBuiltIn(client));
  return { [isRefused ? TAIMEN_TOKENS_FIELD : BUDGET_FIELDS[flag.unit]]: flag.amount };
}

/** Null where no cap is known. */
export async function readBudget(client: ControlPlaneClient, task: Task): Promise<ShownBudget | null> {
  const known = await client.ext<TaskBudget>('GET', path`/tasks/${task.id}/budget`).catch(ifNotFound);
  if (known) return known;
  const caps = capsOf(task.customFields, NO_CAPS);
  return (caps.usd ?? caps.tokens) ? { caps, spent: await taskSpend(client, task.id) } : null;
}

/** Gives the task a new cap, which counts what it has spent already. */
export async function setBudget(client: ControlPlaneClient, task: Task, flag: BudgetFlag): Promise<Task> {
  const spent = (await taskSpend(client, task.id))[flag.unit];
  if (reaches(spent, flag.amount)) {
    const shown = flag.unit === 'usd' ? dollars(spent) : `${spent} tokens`;
    throw new SettingsError(
      `${task.publicId} has spent ${shown} already. --budget is its cap over all runs, so give more than that.`,
    );
  }
  const customFields = { ...task.customFields, ...(await budgetFields(client, flag)) };
  return client.tasks.update(task.id, task.version, { customFields });
}

/** The rows of `task show`. */
export function budgetFacts(task: Task, budget: ShownBudget | null): string[][] {
  if (!budget) return [];
  const { spent, caps, day } = budget;
  const parts = [
    caps.usd && `${dollars(spent.usd)} of ${dollars(caps.usd)}`,
    caps.tokens && `${spent.tokens} of ${caps.tokens} tokens`,
    day?.capUsd && `all tasks today ${dollars(day.spentUsd)} of ${dollars(day.capUsd)}`,
  ];
  return [
    ['Budget', parts.filter(Boolean).join('; ')],
    ['Waits', (stateOf(task) === 'queued' && day && spentDay(day)) || ''],
  ];
}

/** What to do next about a task that has reached its cap. */
export function budgetStep(budget: { spent: Spend; caps: Caps } | null): string | undefined {
  if (!budget) return undefined;
  if (reaches(budget.spent.usd, budget.caps.usd)) return 'cpa task retry ID --budget <dollars>';
  return reaches(budget.spent.tokens, budget.caps.tokens)
    ? 'cpa task retry ID --budget <count>tokens'
    : undefined;
}
