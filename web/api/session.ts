import { useSyncExternalStore } from 'react';

// Not a cookie: browsers send cookies to every port of a host, such as a server that an agent has started.
const KEY = 'cpa-session';

export const currentSession = (): string | null => localStorage.getItem(KEY);

export function storeSession(session: string | null): void {
  if (session === null) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, session);
  // The browser tells only the other tabs.
  dispatchEvent(new StorageEvent('storage', { key: KEY }));
}

function subscribe(notify: () => void): () => void {
  addEventListener('storage', notify);
  return () => removeEventListener('storage', notify);
}

export const useSession = (): string | null => useSyncExternalStore(subscribe, currentSession);
