import type { FailureKind } from './api/turn-failure.js';

/** Faults of this runner's set-up, which any other task would meet as well. */
export const SETUP_FAULTS: readonly FailureKind[] = [
  'missing_binary',
  'misconfigured',
  'credentials',
  'quota',
];

/** Whether a stored `failureReason` is one that does not use up the task's attempts. */
export function isExecutorSetupFault(reason: string): boolean {
  return SETUP_FAULTS.some((kind) => reason.startsWith(`executor_${kind}:`));
}
