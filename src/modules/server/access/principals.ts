import { USUAL_RUNNER_PERMISSIONS } from '../../protocol/permissions.js';
import type { User } from '../../protocol/team.js';
import type { Principal } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { may } from './permissions.js';
import { ROLE_PERMISSIONS } from './roles.js';

/** What every installation has gets the same id everywhere, so that servers need not agree on one. */
function builtInId(number: number): string {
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

const LOCAL_RUNNER = [...USUAL_RUNNER_PERMISSIONS];

/** The author of what the server does by itself. It has no key. */
export const SERVICE = principal(2, 'service', 'Control Plane', []);

export const OPERATOR = principal(3, 'human', 'Operator', [...ROLE_PERMISSIONS.admin]);

export const LOCAL_PRINCIPALS = {
  operator: OPERATOR,
  runner: principal(4, 'agent', 'Runner', LOCAL_RUNNER),
  exec: principal(5, 'agent', 'cpa exec', LOCAL_RUNNER),
} as const;

export type LocalName = keyof typeof LOCAL_PRINCIPALS;

const BUILT_IN_PRINCIPALS: readonly Principal[] = [SERVICE, ...Object.values(LOCAL_PRINCIPALS)];

function principalOf({ id, name, role, removedAt }: User): Principal {
  return {
    id,
    kind: 'human',
    displayName: name,
    status: removedAt ? 'retired' : 'active',
    permissions: removedAt ? [] : [...ROLE_PERMISSIONS[role]],
    agentId: null,
  };
}

export async function findPrincipal(uow: UnitOfWork, id: string): Promise<Principal | undefined> {
  const known = BUILT_IN_PRINCIPALS.find((builtIn) => builtIn.id === id) ?? (await uow.principals.find(id));
  const user = known ? undefined : await uow.users.find(id);
  return user ? principalOf(user) : known;
}

export async function nameOf(uow: UnitOfWork, id: string | null): Promise<string> {
  return (id && (await findPrincipal(uow, id))?.displayName) || 'Unknown';
}

export async function isReviewer(uow: UnitOfWork, id: string): Promise<boolean> {
  const reviewer = await findPrincipal(uow, id);
  return reviewer !== undefined && may(reviewer, 'approvals.decide');
}
