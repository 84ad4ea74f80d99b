import useSWR, { useSWRConfig } from 'swr';
import { POLLING, type Resource, useLive } from '../api/hooks';
import { request } from '../api/request';
import type { Action, ActionUpdate, Run, RunView } from '../api/types';

const LIVE_MS = 700;
const OPEN_ACTIONS_ASKED = 100;

/** Follows a run until the server has shown it ended. */
export function useRun(run: Run | undefined): Resource<RunView> {
  return useLive<RunView>(run ? `ext/console/runs/${run.id}` : null, 0, { refreshInterval: whileRunning });
}

const whileRunning = (view?: { run: Run }): number => (!view || view.run.status === 'running' ? LIVE_MS : 0);

interface Followed extends ActionUpdate {
  run: Run;
}

async function readOn(run: Run, known: Followed | undefined): Promise<Followed> {
  const query = new URLSearchParams({ after: String(known?.after ?? 0) });
  const open = known?.items.filter(({ status }) => status === 'started') ?? [];
  for (const { id } of open.slice(-OPEN_ACTIONS_ASKED)) query.append('open', id);
  const { items, after, more } = await request<ActionUpdate>(
    'GET',
    `ext/console/runs/${run.id}/actions?${query}`,
  );
  const merged = new Map(
    [...(known?.items ?? []), ...items].map((action): [string, Action] => [action.id, action]),
  );
  const followed = { run, after, more, items: [...merged.values()] };
  return more ? readOn(run, followed) : followed;
}

/** A run's actions. Each look asks only for the new ones and those that were still open. */
export function useActions(run: Run): Resource<Followed> {
  const { cache } = useSWRConfig();
  const key = `actions/${run.id}`;
  return useSWR(key, () => readOn(run, cache.get(key)?.data as Followed | undefined), {
    ...POLLING,
    refreshInterval: whileRunning,
    compare: Object.is,
  });
}
