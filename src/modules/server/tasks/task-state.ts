import { PRIORITIES, type StatusCategory, type Task } from '../../protocol/tasks.js';

export const OPEN_CATEGORIES: readonly StatusCategory[] = ['backlog', 'active', 'blocked'];
export const FINISHED_CATEGORIES: readonly StatusCategory[] = ['terminal_success', 'terminal_cancelled'];
export const CATEGORIES: readonly StatusCategory[] = [...OPEN_CATEGORIES, ...FINISHED_CATEGORIES];

export function isFinished({ systemStatusCategory }: Task): boolean {
  return FINISHED_CATEGORIES.includes(systemStatusCategory);
}

export function isUnderVerification({ verification }: Task): boolean {
  return (
    verification !== null && ['running', 'waiting_human', 'waiting_external'].includes(verification.status)
  );
}

/** Null takes a task out of the queue's index. Blocked tasks come last, so that they never hide work. */
export function queueRank(task: Task): number | null {
  if (isFinished(task) || task.activeClaimId || isUnderVerification(task)) return null;
  return (
    PRIORITIES.indexOf(task.priority) + (task.systemStatusCategory === 'blocked' ? PRIORITIES.length : 0)
  );
}
