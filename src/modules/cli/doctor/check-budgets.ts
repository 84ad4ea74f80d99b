import type { Executor } from '../../adapter/executor.js';
import { keyedProviders } from '../../adapter/model/providers.js';
import type { Settings } from '../../config/settings.js';
import { Prices } from '../../gateway/prices.js';
import { dollars, noPrice } from '../../protocol/budgets.js';
import { explained, type Finding, ok, warning } from './findings.js';

/** Whether the agent holds its model's key, and how the caps are held. */
export async function checkBudgets(executor: Executor, { budget }: Settings): Promise<Finding[]> {
  const { adapter } = executor;
  const urls = keyedProviders(executor).flatMap(({ url }) => (url ? [url] : []));
  const hosts = [...new Set(urls.map(({ host }) => host))].join(', ');
  const gateway = hosts
    ? `The agent gets a stand-in for its key, and reaches ${hosts} through the gateway.`
    : 'Not in use: the agent goes direct, with whatever login it has.';
  const findings = [ok('gateway', gateway)];

  const { taskUsd, taskTokens, dayUsd } = budget;
  const caps = [
    taskUsd && `${dollars(taskUsd)} a task`,
    taskTokens && `${taskTokens} tokens a task`,
    dayUsd && `${dollars(dayUsd)} a day`,
  ].filter(Boolean);
  if (caps.length === 0) {
    const none =
      'No cap is set here. CONTROL_PLANE_BUDGET_TASK_USD and CONTROL_PLANE_BUDGET_DAY_USD set them.';
    return [...findings, ok('budget', none)];
  }

  const unpriced = taskTokens === null && (await unpricedModel(executor, urls));
  if (unpriced) return [...findings, explained('budget', noPrice(unpriced), 'Cap the tokens.')];
  const capped = `Capped at ${caps.join(', ')}.`;
  if (hosts || adapter.metering === 'stream' || adapter.metering === 'cap') {
    const where = hosts ? 'at the gateway' : "from the agent's reports";
    return [...findings, ok('budget', `${capped} A turn is metered ${where}, and stopped at the cap.`)];
  }
  const late = `${capped} Nothing meters ${adapter.name} during a turn, so the caps apply between turns, to the usage that it reports.`;
  const fix = adapter.providers
    ? 'Give the agent its key in a variable, which puts it behind the gateway.'
    : "Set a spending limit at the model's provider too.";
  return [...findings, warning('budget', late, fix)];
}

/** A CLI that reports its cost may know prices, and short names of models, that the table lacks. */
async function unpricedModel({ adapter, params }: Executor, urls: readonly URL[]): Promise<string | null> {
  const { model } = params as { model?: unknown };
  if (typeof model !== 'string' || !model) return null;
  const mayBeAlias = adapter.metering === 'cap' && !/\d/.test(model.replace(/\[\w+\]$/, ''));
  if (mayBeAlias || (urls.length === 0 && adapter.metering !== 'tokens')) return null;
  const prices = await Prices.load();
  return [undefined, ...urls].some((url) => prices.knows(model, url?.href)) ? null : model;
}
