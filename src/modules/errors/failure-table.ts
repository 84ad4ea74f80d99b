import { CodedError } from './errors.js';

/** What follows from a run that ended with a code. */
export interface FailurePolicy {
  /** It uses up one of the task's attempts. */
  readonly counts: boolean;
  /** Another attempt would end the same way, so the task goes to a person at once. */
  readonly blocks: boolean;
  /** The unfinished work is committed and pushed. Otherwise it stays in the copy as it is. */
  readonly savesWork: boolean;
  /** The next task would meet it as well, so the adapter takes none for a while. */
  readonly pausesAdapter: boolean;
  /** The task waits before it is taken again. */
  readonly backsOff: boolean;
  /** Programs compare `failureReason` with the code, so the message goes into the run's output alone. */
  readonly bare: boolean;
}

const COUNTS: FailurePolicy = {
  counts: true,
  blocks: false,
  savesWork: false,
  pausesAdapter: false,
  backsOff: true,
  bare: false,
};
const BLOCKS: FailurePolicy = { ...COUNTS, blocks: true };
/** Something is wrong around the task. It is tried again after a pause, for as long as it takes. */
const WAITS: FailurePolicy = { ...COUNTS, counts: false };
const PAUSES: FailurePolicy = { ...WAITS, pausesAdapter: true };
/** Something happened to the runner. */
const INTERRUPTS: FailurePolicy = { ...WAITS, savesWork: true, backsOff: false, bare: true };

const bare = (policy: FailurePolicy): FailurePolicy => ({ ...policy, bare: true });
const saving = (policy: FailurePolicy): FailurePolicy => ({ ...policy, savesWork: true });

/** Every code that a run can end with. `runner/run/failure-cause.ts` has the compiler check that none is missing. */
const FAILURES = {
  // The runner and the Control Plane
  restart_recovery: INTERRUPTS,
  superseded: INTERRUPTS,
  lease_lost: INTERRUPTS,
  ownership_lost: INTERRUPTS,
  run_ended: INTERRUPTS,
  drained: INTERRUPTS,
  cancel_requested: saving(bare(BLOCKS)),
  no_progress: saving(bare(COUNTS)),
  control_plane_unavailable: WAITS,
  internal_error: COUNTS,

  // The host
  disk_full: WAITS,
  lock_unusable: COUNTS,
  command_not_found: COUNTS,
  start_failed: COUNTS,
  sandbox_unavailable: COUNTS,
  processes_survived: COUNTS,

  // The agent
  executor_blocked: saving(bare(BLOCKS)),
  executor_timeout: saving(COUNTS),
  executor_crash: COUNTS,
  executor_failed: COUNTS,
  executor_tools_denied: COUNTS,
  executor_session_gone: COUNTS,
  executor_missing_binary: PAUSES,
  executor_misconfigured: PAUSES,
  executor_credentials: PAUSES,
  executor_quota: PAUSES,
  executor_unavailable: PAUSES,

  // Budgets
  budget_spent: saving(BLOCKS),
  budget_unusable: saving(BLOCKS),
  day_budget_spent: { ...INTERRUPTS, bare: false },

  // Git, the mirror and the base
  git_failed: COUNTS,
  git_timeout: COUNTS,
  git_missing: COUNTS,
  lfs_unavailable: COUNTS,
  object_missing: COUNTS,
  mirror_busy: WAITS,
  forge_unreachable: WAITS,
  forge_access_refused: WAITS,
  base_not_found: BLOCKS,
  repository_empty: BLOCKS,
  base_changed: COUNTS,

  // The task's fields and its copy
  invalid_public_id: BLOCKS,
  invalid_base_branch: BLOCKS,
  model_not_allowed: BLOCKS,
  model_unusable: BLOCKS,
  repository_unknown: bare(BLOCKS),
  repository_changed: bare(BLOCKS),
  workspace_busy: bare(WAITS),
  workspace_foreign: COUNTS,
  workspace_unknown: COUNTS,
  workspace_has_work: COUNTS,
  record_unreadable: COUNTS,

  // Neighbours
  neighbour_unknown: COUNTS,
  pin_unavailable: COUNTS,
  address_refused: COUNTS,

  // The repository's set-up and checks
  runner_config_invalid: bare(BLOCKS),
  setup_failed: bare(BLOCKS),
  checks_moved_head: bare(BLOCKS),
  checks_restore_failed: bare(BLOCKS),
  test_services_not_offered: bare(BLOCKS),
  test_services_refused: bare(BLOCKS),
  service_template_unavailable: bare(BLOCKS),
  service_quota_exceeded: bare(BLOCKS),
  test_services_unavailable: bare(WAITS),

  // Holds, which the next attempt can mend
  branch_switched: COUNTS,
  history_rewritten: COUNTS,
  unfinished_merge: COUNTS,
  nested_repository: COUNTS,
  sparse_checkout: COUNTS,
  unreadable_files: COUNTS,
  filter_failed: COUNTS,
  copy_damaged: COUNTS,
  nothing_to_submit: BLOCKS,
  submodule_modified: COUNTS,
  neighbour_modified: bare(COUNTS),
  neighbour_pointer_regressed: bare(COUNTS),

  // The gate
  secret_detected: COUNTS,
  host_path_link: COUNTS,
  file_too_large: COUNTS,

  // Publishing
  signing_failed: BLOCKS,
  push_diverged: BLOCKS,
  push_refused: BLOCKS,
  publish_target_rejected: bare(BLOCKS),
  push_owed_expired: bare(BLOCKS),

  // Skills
  skill_invocation_rejected: COUNTS,
  skill_invocation_failed: COUNTS,
  skill_invocation_cancelled: COUNTS,
} satisfies Record<string, FailurePolicy>;

export type FailureCode = keyof typeof FAILURES;

/** Ends a run. It takes only a code that has its row in the table. */
export class RunFailure extends CodedError<FailureCode> {}

/** Counted failures in a row after which a task goes to a person. */
export const FAILURE_LIMIT = 3;

/** Takes a code, or a stored `failureReason`. One that the server or another program made up counts. */
export function policyOf(failureReason: string | null): FailurePolicy {
  const [code = ''] = (failureReason ?? '').split(':', 1);
  return Object.hasOwn(FAILURES, code) ? FAILURES[code as FailureCode] : COUNTS;
}
