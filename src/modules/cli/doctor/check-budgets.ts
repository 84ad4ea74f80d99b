import type { Executor } from '../../adapter/executor.js';
import { keyedProviders } from '../../adapter/model/providers.js';
import type { Settings } from '../../config/settings.js';
import { Prices } from '../../gateway/prices.js';
import { dollars, noPrice } from '../../protocol/budgets.js';
import { explained, type Finding, ok, warning } from './findings.js';

/** Whether the agent holds its model's key, and how the caps are held. */
export async function checkBudgets(executor: Executor, { budget }: Settings): Promise<Finding[]> {
  const urls = keyedProviders(executor).flatMap(({ url }) => (url ? [url] : []));
  const hosts = [...new Set(urls.map(({ host }) => host))].join(', ');
  const gateway = hosts
    ? `The agent gets a stand-in for its key, and reaches ${hosts} through the gateway.`
    : 'Not in use: the agent goes direct, with whatever login it has.';
  return [ok('gateway', gateway), await checkCaps(executor, budget, urls)];
}

async function checkCaps(
  executor: Executor,
  budget: Settings['budget'],
  urls: readonly URL[],
): Promise<Finding> {
  const { name, metering, providers } = executor.adapter;
  const { taskUsd, taskTokens, dayUsd } = budget;
  const caps = [
    taskUsd && `${dollars(taskUsd)} a task`,
    taskTokens && `${taskTokens} tokens a task`,
    dayUsd && `${dollars(dayUsd)} a day`,
  ].filter(Boolean);
  const isMetered = urls.length > 0 || metering === 'stream' || metering === 'cap';
  const how = isMetered
    ? `A turn is metered ${urls.length > 0 ? 'at the gateway' : "from the agent's reports"}, and stopped at a cap.`
    : `Nothing meters ${name} during a turn, so caps apply between turns, to the usage that it reports.`;
  if (caps.length === 0) return ok('budget', `No CONTROL_PLANE_BUDGET_* cap is set here. ${how}`);

  const unpriced = taskTokens === null && (await unpricedModel(executor, urls));
  if (unpriced) return explained('budget', noPrice(unpriced), 'Cap the tokens.');
  const message = `Capped at ${caps.join(', ')}. ${how}`;
  const fix = providers
    ? 'Give the agent its key in a variable, which puts it behind the gateway.'
    : "Set a spending limit at the model's provider too.";
  return isMetered ? ok('budget', message) : warning('budget', message, fix);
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
