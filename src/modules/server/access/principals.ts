import { RUNNER_PERMISSIONS } from '../../protocol/permissions.js';
import type { Principal } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

/** What every installation has gets the same id everywhere, so that servers need not agree on one. */
export function builtInId(number: number): string {
  return `00000000-0000-4000-8000-${String(number).padStart(12, '0')}`;
}

export const TENANT = { id: builtInId(1), slug: 'local', name: 'Built-in Control Plane' } as const;

function principal(
  number: number,
  kind: Principal['kind'],
  displayName: string,
  permissions: string[],
): Principal {
  return { id: builtInId(number), kind, displayName, status: 'active', permissions, agentId: null };
}

const LOCAL_RUNNER = [...RUNNER_PERMISSIONS, 'events.read', 'skills.invoke', 'skills.execute'];

/** The author of what the server does by itself. It has no key. */
export const SERVICE = principal(2, 'service', 'Control Plane', []);

export const OPERATOR = principal(3, 'human', 'Operator', [
  ...LOCAL_RUNNER,
  'approvals.read',
  'approvals.decide',
  'approvals.manage',
  'claims.manage',
  'admin',
]);

export const LOCAL_PRINCIPALS = {
  operator: OPERATOR,
  runner: principal(4, 'agent', 'Runner', LOCAL_RUNNER),
  exec: principal(5, 'agent', 'cpa exec', LOCAL_RUNNER),
} as const;

export type LocalName = keyof typeof LOCAL_PRINCIPALS;

const BUILT_IN_PRINCIPALS: readonly Principal[] = [SERVICE, ...Object.values(LOCAL_PRINCIPALS)];

export async function findPrincipal(uow: UnitOfWork, id: string): Promise<Principal | undefined> {
  return BUILT_IN_PRINCIPALS.find((builtIn) => builtIn.id === id) ?? uow.principals.find(id);
}
