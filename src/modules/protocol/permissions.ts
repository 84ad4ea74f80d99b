/** What a runner's key needs in order to do tasks. */
export const RUNNER_PERMISSIONS = [
  'sessions.open',
  'tasks.read',
  'tasks.write',
  'tasks.claim',
  'artifacts.read',
  'artifacts.write',
  'task_types.read',
] as const;

/** What an agent needs that does nothing but serve skills. */
export const SKILL_HOST_PERMISSIONS = ['sessions.open', 'tasks.read', 'skills.execute'] as const;

/** What a runner gets unless its description says otherwise: it also wakes on events, and serves skills. */
export const USUAL_RUNNER_PERMISSIONS: readonly Permission[] = [
  ...RUNNER_PERMISSIONS,
  'events.read',
  'skills.invoke',
  'skills.execute',
];

export type Permission =
  | (typeof RUNNER_PERMISSIONS)[number]
  | 'events.read'
  | `skills.${'invoke' | 'execute'}`
  | `approvals.${'read' | 'decide' | 'manage'}`
  | 'claims.manage'
  /** Cancelling and retrying tasks, and schedules. */
  | 'tasks.manage'
  | 'console.use'
  | 'admin';
