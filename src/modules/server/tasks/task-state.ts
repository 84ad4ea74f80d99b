import type { Priority, StatusCategory, Task } from '../../control-plane/protocol/tasks.js';

/** Most urgent first. */
export const PRIORITIES: readonly Priority[] = ['critical', 'high', 'medium', 'low'];

export const CATEGORIES: readonly StatusCategory[] = [
  'backlog',
  'active',
  'blocked',
  'terminal_success',
  'terminal_cancelled',
];

export function isFinished({ systemStatusCategory }: Task): boolean {
  return systemStatusCategory === 'terminal_success' || systemStatusCategory === 'terminal_cancelled';
}

export function isUnderVerification({ verification }: Task): boolean {
  return (
    verification !== null && ['running', 'waiting_human', 'waiting_external'].includes(verification.status)
  );
}
