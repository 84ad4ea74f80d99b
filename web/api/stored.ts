import { useCallback, useMemo, useSyncExternalStore } from 'react';

const DRAFT = 'cpa-draft:';

export function store(key: string, text: string | null): void {
  if (text === null) localStorage.removeItem(key);
  else localStorage.setItem(key, text);
  // The browser tells only the other tabs.
  dispatchEvent(new StorageEvent('storage', { key }));
}

function subscribe(notify: () => void): () => void {
  addEventListener('storage', notify);
  return () => removeEventListener('storage', notify);
}

export const useStored = (key: string): string | null =>
  useSyncExternalStore(subscribe, () => localStorage.getItem(key));

export const draftKey = (name: string): string => DRAFT + name;

/** What a person has typed or marked. It outlasts a change of page and a reload. `blank` must be a constant. */
export function useDraft<Value>(name: string, blank: Value): [Value, (value: Value) => void] {
  const text = useStored(draftKey(name));
  const change = useCallback(
    (value: Value): void => {
      const changed = JSON.stringify(value);
      store(draftKey(name), changed === JSON.stringify(blank) ? null : changed);
    },
    [name, blank],
  );
  return [useMemo(() => (text === null ? blank : (JSON.parse(text) as Value)), [text, blank]), change];
}

export function forgetDrafts(): void {
  for (const key of Object.keys(localStorage)) if (key.startsWith(DRAFT)) store(key, null);
}
