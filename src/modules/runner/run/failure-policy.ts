import { isExecutorSetupFault } from '../../adapter/failure-reason.js';

/** Counted failures in a row after which a task goes to a person. */
export const FAILURE_LIMIT = 3;

/** Something happened to the runner. The task may be taken again at once. */
const INTERRUPTIONS = [
  'restart_recovery',
  'superseded',
  'lease_lost',
  'ownership_lost',
  'run_ended',
  'drained',
];

/** Something is wrong around the task. It is tried again after a pause, for as long as it takes. */
const CIRCUMSTANCES = [
  'workspace_busy',
  'mirror_busy',
  'disk_full',
  'forge_unreachable',
  'control_plane_unavailable',
  'test_services_unavailable',
];

/** Another attempt would end the same way, so the task goes to a person at once. */
const NEEDS_A_PERSON = [
  'executor_blocked',
  'repository_unknown',
  'repository_changed',
  'runner_config_invalid',
  'setup_failed',
  'checks_moved_head',
  'checks_restore_failed',
  'publish_target_rejected',
  'test_services_not_offered',
  'invalid_public_id',
  'invalid_base_branch',
  'push_owed_expired',
];

/** Programs compare `failureReason` with these, so their message goes into the run's output alone. */
const BARE = [
  ...INTERRUPTIONS,
  ...NEEDS_A_PERSON.filter((code) => !code.startsWith('invalid_')),
  'workspace_busy',
  'no_progress',
  'neighbour_modified',
  'neighbour_pointer_regressed',
];

const codeOf = (failureReason: string): string => failureReason.split(':', 1)[0] ?? '';

export const isInterruption = (failureReason: string): boolean =>
  INTERRUPTIONS.includes(codeOf(failureReason));

export const needsPerson = (code: string): boolean => NEEDS_A_PERSON.includes(code);

export function countsAgainstTask(failureReason: string): boolean {
  const excused = isInterruption(failureReason) || CIRCUMSTANCES.includes(codeOf(failureReason));
  return !excused && !isExecutorSetupFault(failureReason);
}

export function failureReasonOf(code: string, message: string): string {
  return BARE.includes(code) ? code : `${code}: ${message}`;
}
