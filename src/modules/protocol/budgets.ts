/**
 * Caps on what agents spend. The built-in server has these calls under `/api/ext`:
 * `GET /budget` and `PUT /runs/{id}/usage` answer `Budgets`, and `GET /tasks/{ref}/budget` answers `TaskBudget`.
 */
import { DAY_MS } from '../concurrency/timers.js';
import type { JsonObject } from './common.js';

/** The custom fields in which a task has caps of its own. */
export const BUDGET_FIELDS = { usd: 'budgetUsd', tokens: 'budgetTokens' } as const;
/** Taimen refuses a field with "token" in its name. */
export const TAIMEN_TOKENS_FIELD = 'budgetTkn';

/** Null stands for no cap. */
export interface Caps {
  readonly usd: number | null;
  readonly tokens: number | null;
}

export interface Spend {
  readonly usd: number;
  /** In and out, cached ones included. */
  readonly tokens: number;
  /** Some of the dollars were worked out from tokens and list prices. */
  readonly estimated: boolean;
}

export interface DayBudget {
  readonly spentUsd: number;
  readonly capUsd: number | null;
  /** The next midnight in UTC. */
  readonly resetsAt: string;
}

export interface Budgets {
  readonly day: DayBudget;
  /** For a task that has none of its own. */
  readonly taskCaps: Caps;
}

export interface TaskBudget {
  /** Over all the task's runs. */
  readonly spent: Spend;
  readonly caps: Caps;
  readonly day: DayBudget;
}

/** What a run has used so far. */
export interface UsageBody {
  usage: JsonObject;
}

/** A number above 0, also as text: `--field` gives text, and so does an output in its plain form. */
function amountOf(value: unknown): number | null {
  const amount = typeof value === 'number' || typeof value === 'string' ? Number(value) : NaN;
  return amount > 0 && amount <= Number.MAX_SAFE_INTEGER ? amount : null;
}

/** Any runner may have written a usage, so nothing here counts on a shape. */
export function spendOf(...usages: unknown[]): Spend {
  const figures = usages.map((usage) => Object(usage) as JsonObject);
  const sum = (...names: string[]): number =>
    figures.flatMap((usage) => names.map((name) => amountOf(usage[name]) ?? 0)).reduce((a, b) => a + b, 0);
  return {
    usd: Number(sum('costUsd').toFixed(8)),
    tokens: sum('inputTokens', 'outputTokens', 'input', 'output'),
    estimated: figures.some(({ costEstimated }) => costEstimated === true),
  };
}

/** A task's own caps replace the general ones, whether higher or lower. */
export function capsOf(customFields: JsonObject, general: Caps): Caps {
  return {
    usd: amountOf(customFields[BUDGET_FIELDS.usd]) ?? general.usd,
    tokens:
      amountOf(customFields[BUDGET_FIELDS.tokens] ?? customFields[TAIMEN_TOKENS_FIELD]) ?? general.tokens,
  };
}

/** A cap that cannot be read must not pass for none. */
export function budgetFieldProblem(customFields: JsonObject): string | null {
  const bad = [...Object.values(BUDGET_FIELDS), TAIMEN_TOKENS_FIELD].find(
    (name) => (customFields[name] ?? null) !== null && amountOf(customFields[name]) === null,
  );
  return bad ? `${bad} must be a number above 0` : null;
}

export const reaches = (spent: number, cap: number | null): boolean => cap !== null && spent >= cap;

export function nextMidnight(now: number): string {
  return new Date((Math.floor(now / DAY_MS) + 1) * DAY_MS).toISOString();
}

export function dollars(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.1 ? 4 : 2)}`;
}

/** The reason that is shown while a day is spent; null while it is not. */
export function spentDay({ spentUsd, capUsd, resetsAt }: DayBudget): string | null {
  if (capUsd === null || spentUsd < capUsd) return null;
  return `The day's budget is spent: ${dollars(spentUsd)} of ${dollars(capUsd)}. Work goes on at ${resetsAt.slice(0, 10)} 00:00 UTC, or once CONTROL_PLANE_BUDGET_DAY_USD is raised.`;
}

export function noPrice(model: string): string {
  return `No price is known for the model ${model}, so a budget in dollars cannot hold. Set CONTROL_PLANE_BUDGET_TASK_TOKENS, or give the task a cap such as --budget 500000tokens.`;
}
