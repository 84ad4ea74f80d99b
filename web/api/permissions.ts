import { useLive } from './hooks';

/** Whether the person who is signed in has a permission. False until that is known. */
export function useCan(permission: string): boolean {
  const { data } = useLive<{ permissions: string[] }>('ext/me', 0, { revalidateIfStale: false });
  return data?.permissions.includes(permission) ?? false;
}
