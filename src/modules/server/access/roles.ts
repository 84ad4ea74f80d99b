import { type Permission, RUNNER_PERMISSIONS } from '../../protocol/permissions.js';
import type { Role } from '../../protocol/team.js';

const VIEWER: readonly Permission[] = [
  'tasks.read',
  'artifacts.read',
  'task_types.read',
  'approvals.read',
  'events.read',
  'console.use',
];

const MEMBER: readonly Permission[] = [...VIEWER, 'tasks.write', 'tasks.manage', 'approvals.decide'];

const ADMIN = new Set<Permission>([
  ...RUNNER_PERMISSIONS,
  ...MEMBER,
  'skills.invoke',
  'skills.execute',
  'approvals.manage',
  'claims.manage',
  'admin',
]);

/** A person's record holds only the role, so a later version's permissions reach everyone. */
export const ROLE_PERMISSIONS: Record<Role, readonly Permission[]> = {
  admin: [...ADMIN],
  member: MEMBER,
  viewer: VIEWER,
};
