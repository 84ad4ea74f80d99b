import { store, useStored } from './stored';

// Not a cookie: browsers send cookies to every port of a host, such as a server that an agent has started.
const KEY = 'cpa-session';

export const currentSession = (): string | null => localStorage.getItem(KEY);

export const storeSession = (session: string | null): void => store(KEY, session);

export const useSession = (): string | null => useStored(KEY);
