import { useSyncExternalStore } from 'react';

/** The page's path and query. Both are in the hash, so the console works under any path of a proxy. */
export const currentAddress = (): string => location.hash.replace(/^#?\/?/, '/');

function subscribe(notify: () => void): () => void {
  addEventListener('hashchange', notify);
  return () => removeEventListener('hashchange', notify);
}

export const useAddress = (): string => useSyncExternalStore(subscribe, currentAddress);

function navigate(to: string, { replace = false } = {}): void {
  location[replace ? 'replace' : 'assign'](`#${to}`);
  // The browser's own event comes too late for a field whose value is in the address.
  dispatchEvent(new HashChangeEvent('hashchange'));
  if (!replace) scrollTo(0, 0);
}

/** The router's view of the address. */
export function useHashPath(): [string, typeof navigate] {
  return [useAddress().replace(/\?.*/, ''), navigate];
}
useHashPath.hrefs = (path: string): string => `#${path}`;

export const useQuery = (): URLSearchParams => new URLSearchParams(useAddress().replace(/^[^?]*/, ''));

/** The server knows the public address. Without one it names this host, but cannot know a proxy's path. */
export function throughProxy(link: string): string {
  const { host, hash } = new URL(link);
  return host === location.host ? new URL(hash, location.href).href : link;
}
