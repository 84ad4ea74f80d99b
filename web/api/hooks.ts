import { useState } from 'react';
import useSWR, { type SWRConfiguration, type SWRResponse, useSWRConfig } from 'swr';
import { request, type RequestError } from './request';
import type { Page } from './types';

export type Resource<Data> = SWRResponse<Data, RequestError>;

const RETRY_MS = 2000;
/** A page that looks every few seconds gives up this soon, and so tells of a frozen server. */
const BRIEF = { belowMs: 10_000, seconds: 8 };

/** Polling goes on after a failure, so that the page recovers by itself when the server is back. */
export const POLLING: SWRConfiguration = {
  dedupingInterval: 300,
  // A machine with no network still reaches a server of its own.
  isOnline: () => true,
  errorRetryInterval: RETRY_MS,
  onErrorRetry: (_error, _key, { errorRetryInterval }, revalidate) =>
    void setTimeout(() => void revalidate(), errorRetryInterval),
};

/** Reads `path` again every `everyMs` while the tab is visible. */
export function useLive<Data>(
  path: string | null,
  everyMs: number,
  options?: SWRConfiguration,
): Resource<Data> {
  const seconds = everyMs > 0 && everyMs < BRIEF.belowMs ? BRIEF.seconds : undefined;
  const read = (key: string): Promise<Data> => request<Data>('GET', key, undefined, { seconds });
  return useSWR<Data, RequestError>(path, read, { ...POLLING, refreshInterval: everyMs, ...options });
}

async function readPages<Item>(path: string, cursor?: string): Promise<Item[]> {
  const query = new URLSearchParams({ limit: '200', ...(cursor && { cursor }) });
  const { items, nextCursor } = await request<Page<Item>>('GET', `${path}?${query}`);
  return nextCursor ? [...items, ...(await readPages<Item>(path, nextCursor))] : items;
}

/** As `useLive`, for every page of a list. */
export function useWholeList<Item>(path: string, everyMs: number): Resource<Item[]> {
  return useSWR(path, () => readPages<Item>(path), { ...POLLING, refreshInterval: everyMs });
}

/** Reads something that never changes. The key is a list, which keeps it out of `useCommand`'s refresh. */
export function useFixed<Data>(path: string): Resource<Data> {
  return useSWR<Data, RequestError, [string]>([path], () => request<Data>('GET', path), {
    ...POLLING,
    revalidateIfStale: false,
    revalidateOnFocus: false,
    revalidateOnReconnect: false,
    shouldRetryOnError: ({ status }) => status === 0,
  });
}

export interface Command {
  pending: boolean;
  error: Error | null;
  run: (send: () => Promise<unknown>) => void;
}

/** Sends one change at a time, and then reads everything live again, unless it changes nothing. */
export function useCommand({ refreshes = true } = {}): Command {
  const { mutate } = useSWRConfig();
  const [state, setState] = useState<Omit<Command, 'run'>>({ pending: false, error: null });
  const run = (send: () => Promise<unknown>): void => {
    if (state.pending) return;
    setState({ pending: true, error: null });
    void send()
      .then(
        () => setState({ pending: false, error: null }),
        (error: Error) => setState({ pending: false, error }),
      )
      .then(() => mutate((key) => refreshes && typeof key === 'string'));
  };
  return { ...state, run };
}
