import type { Permission } from '../../protocol/permissions.js';
import { forbidden } from '../http/api-error.js';
import type { Principal } from '../store/records.js';

/** Only a person can hold these, whatever a record says. */
export const HUMAN_ONLY: readonly string[] = [
  'approvals.decide',
  'console.use',
  'admin',
] satisfies Permission[];

export function may({ kind, permissions }: Principal, permission: string): boolean {
  if (kind !== 'human') return permissions.includes(permission) && !HUMAN_ONLY.includes(permission);
  return permissions.includes(permission) || permissions.includes('admin');
}

/** Passes if the caller has one of the permissions. */
export function demand(caller: Principal, ...permissions: string[]): void {
  if (permissions.some((permission) => may(caller, permission))) return;
  const who = caller.kind === 'human' ? 'Your role does not allow this: it' : 'This key';
  throw forbidden('permission_denied', `${who} lacks the permission ${permissions.join(' or ')}.`, {
    permission: permissions[0],
  });
}

/** Passes for the principal that holds a session, a claim or a run, and for whoever manages claims. */
export function demandHolder(caller: Principal, holderId: string, code: string): void {
  if (caller.id !== holderId && !may(caller, 'claims.manage')) {
    throw forbidden(code, 'This belongs to another principal.');
  }
}
