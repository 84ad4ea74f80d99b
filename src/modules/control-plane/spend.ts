// What runs have spent, read through the wire protocol alone.
import { type Spend, spendOf } from '../protocol/budgets.js';
import type { Run } from '../protocol/runs.js';
import type { ControlPlaneClient } from './control-plane-client.js';
import type { CallOptions } from './http/api-caller.js';
import { collect, pages } from './paging.js';

const PAGE = 200;

/** A run that was cancelled or is still going has no output on some servers, but it has its checkpoints. */
async function usageOf(client: ControlPlaneClient, run: Run, options?: CallOptions): Promise<unknown> {
  if (run.output?.usage) return run.output.usage;
  const { items } = await client.runs.checkpoints(run.id, {}, options);
  return items.findLast(({ kind }) => kind === 'usage')?.data;
}

async function spendOfRuns(client: ControlPlaneClient, runs: Run[], options?: CallOptions): Promise<Spend> {
  const usages: unknown[] = [];
  for (const run of runs) usages.push(await usageOf(client, run, options));
  return spendOf(...usages);
}

export async function taskSpend(
  client: ControlPlaneClient,
  taskId: string,
  { except, ...options }: CallOptions & { except?: string } = {},
): Promise<Spend> {
  const runs = await collect((cursor) => client.runs.list({ taskId, limit: PAGE, cursor }, options));
  return spendOfRuns(
    client,
    runs.filter(({ id }) => id !== except),
    options,
  );
}

/** The dollars of each run that the caller has started since then, by the run's id. */
export async function ownSpendSince(
  client: ControlPlaneClient,
  since: number,
  options?: CallOptions,
): Promise<Map<string, number>> {
  const principalId = (await client.identity.context(undefined, options)).principal.id;
  const spent = new Map<string, number>();
  for await (const page of pages((cursor) =>
    client.runs.list({ principalId, limit: PAGE, cursor }, options),
  )) {
    for (const run of page) {
      if (Date.parse(run.startedAt) < since) return spent;
      spent.set(run.id, spendOf(await usageOf(client, run, options)).usd);
    }
  }
  return spent;
}
