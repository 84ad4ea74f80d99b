import { type ReactNode, useEffect } from 'react';
import useSWR, { type SWRResponse } from 'swr';
import { request, unreachable } from '../api/request';
import { Failure, Loading } from './states';

const RETRY_MS = 2000;
const RELOADED_AT = 'cpa-reloaded-at';
/** A part that is missing for good must not keep the page reloading. */
const RELOAD_PAUSE_MS = 10_000;

/** Code that loads on first use. Suspense would hold it back for 300 ms. `load` must be a constant. */
export function useModule<Module>(load: () => Promise<Module>): SWRResponse<Module, Error> {
  return useSWR<Module, Error>([load], load, {
    revalidateIfStale: false,
    revalidateOnFocus: false,
    revalidateOnReconnect: false,
    shouldRetryOnError: false,
    compare: Object.is,
  });
}

async function reloadIfServed(): Promise<void> {
  await request('GET', 'ext/console/overview', undefined, { seconds: RETRY_MS / 1000 });
  if (Date.now() - Number(sessionStorage.getItem(RELOADED_AT)) < RELOAD_PAUSE_MS) return;
  sessionStorage.setItem(RELOADED_AT, String(Date.now()));
  location.reload();
}

/** A browser remembers a failed import, and an upgraded server has other files, so only a reload helps. */
function NotLoaded(): ReactNode {
  useEffect(() => {
    const timer = setInterval(() => void reloadIfServed().catch(() => undefined), RETRY_MS);
    return () => clearInterval(timer);
  }, []);
  return <Failure title="This page loads when the server is back" error={unreachable()} />;
}

interface LazyProps<Module> {
  load: () => Promise<Module>;
  children: (module: Module) => ReactNode;
}

export function Lazy<Module>({ load, children }: LazyProps<Module>): ReactNode {
  const { data, error } = useModule(load);
  if (data) return children(data);
  return error ? <NotLoaded /> : <Loading />;
}
