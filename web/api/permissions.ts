import { useLive } from './hooks';
import type { Me } from './types';

/** The person who is signed in. */
export const useMe = (): Me | undefined => useLive<Me>('ext/me', 0, { revalidateIfStale: false }).data;

/** Whether that person has a permission. False until that is known. */
export const useCan = (permission: string): boolean => useMe()?.permissions.includes(permission) ?? false;
