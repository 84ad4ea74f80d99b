import useSWR, { useSWRConfig } from 'swr';
import { POLLING, type Resource, useLive } from '../api/hooks';
import { request } from '../api/request';
import type { Action, ActionUpdate, Conversation, Run, RunView } from '../api/types';

const LIVE_MS = 700;
const OPEN_ACTIONS_ASKED = 100;

/** Follows a run until the server has shown it ended. */
export function useRun(run: Run | undefined): Resource<RunView> {
  return useLive<RunView>(run ? `ext/console/runs/${run.id}` : null, 0, { refreshInterval: whileRunning });
}

const whileRunning = (view?: { run: Run }): number => (!view || view.run.status === 'running' ? LIVE_MS : 0);

interface Feed {
  after: number;
  more: boolean;
}

type Followed<Known> = Resource<Known & { run: Run }>;
type ReadOn<Known> = (run: Run, known: Known | undefined) => Promise<Known>;

/** Follows a list that grows while the run goes on. Each look asks only for what has changed. */
function useFeed<Known extends Feed>(name: string, run: Run, readOn: ReadOn<Known>): Followed<Known> {
  const { cache } = useSWRConfig();
  const key = `${name}/${run.id}`;
  const read = async (): Promise<Known & { run: Run }> => {
    let known = await readOn(run, cache.get(key)?.data as Known | undefined);
    while (known.more) known = await readOn(run, known);
    return { ...known, run };
  };
  return useSWR(key, read, { ...POLLING, refreshInterval: whileRunning, compare: Object.is });
}

const readActions: ReadOn<ActionUpdate> = async (run, known) => {
  const query = new URLSearchParams({ after: String(known?.after ?? 0) });
  const open = known?.items.filter(({ status }) => status === 'started') ?? [];
  for (const { id } of open.slice(-OPEN_ACTIONS_ASKED)) query.append('open', id);
  const update = await request<ActionUpdate>('GET', `ext/console/runs/${run.id}/actions?${query}`);
  const merged = new Map(
    [...(known?.items ?? []), ...update.items].map((action): [string, Action] => [action.id, action]),
  );
  return { ...update, items: [...merged.values()] };
};

const readConversation: ReadOn<Conversation> = async (run, known) => {
  const update = await request<Conversation>(
    'GET',
    `ext/runs/${run.id}/conversation?after=${known?.after ?? 0}`,
  );
  if (!known) return update;
  return { ...update, items: update.items.length > 0 ? [...known.items, ...update.items] : known.items };
};

export const useActions = (run: Run): Followed<ActionUpdate> => useFeed('actions', run, readActions);

export const useConversation = (run: Run): Followed<Conversation> =>
  useFeed('conversation', run, readConversation);
