import type { StatusCategory } from './tasks.js';

export const TASK_STATES = [
  'queued',
  'running',
  'review',
  'verifying',
  'blocked',
  'done',
  'cancelled',
] as const;

/** Where a task stands, for a person. Its status says less, and each tenant names its own. */
export type TaskState = (typeof TASK_STATES)[number];

/** The states that one category decides, which a server can therefore filter by. */
export const STATE_CATEGORIES: Partial<Record<TaskState, StatusCategory>> = {
  blocked: 'blocked',
  done: 'terminal_success',
  cancelled: 'terminal_cancelled',
};

/** The part of a Task that decides its state. */
export interface StateFacts {
  readonly systemStatusCategory: StatusCategory;
  readonly verification: { readonly status: string } | null;
  readonly activeClaimId: string | null;
}

export function stateOf({ systemStatusCategory, verification, activeClaimId }: StateFacts): TaskState {
  const decided = TASK_STATES.find((state) => STATE_CATEGORIES[state] === systemStatusCategory);
  if (decided) return decided;
  if (verification?.status === 'waiting_human') return 'review';
  if (verification?.status === 'running' || verification?.status === 'waiting_external') return 'verifying';
  return activeClaimId ? 'running' : 'queued';
}
