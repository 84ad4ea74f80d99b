import type { FailureKind } from './api/turn-failure.js';
import type { Failure } from './turn-types.js';

/** Faults of this runner's set-up, which any other task would meet as well. */
export const SETUP_FAULTS: readonly FailureKind[] = [
  'missing_binary',
  'misconfigured',
  'credentials',
  'quota',
];

/** A run's `failureReason` for a failed turn, such as `executor_quota: …`. */
export function failureReason({ kind, message }: Failure): string {
  return `executor_${kind}: ${message}`;
}

/** Whether a stored `failureReason` is one that does not use up the task's attempts. */
export function isExecutorSetupFault(reason: string): boolean {
  return SETUP_FAULTS.some((kind) => reason.startsWith(`executor_${kind}:`));
}
