import { CodedError } from '../errors/errors.js';

export type HoldCode =
  | 'branch_switched'
  | 'history_rewritten'
  | 'unfinished_merge'
  | 'nested_repository'
  | 'sparse_checkout'
  | 'unreadable_files'
  | 'filter_failed'
  | 'copy_damaged'
  | 'submodule_modified'
  | 'neighbour_modified'
  | 'neighbour_pointer_regressed';

/** Nothing is pushed and the task folder is kept. The message goes into the next attempt's prompt. */
export class Hold extends CodedError<HoldCode> {}

export type WorkspaceErrorCode =
  | 'workspace_busy'
  | 'workspace_foreign'
  | 'invalid_public_id'
  | 'invalid_base_branch'
  | 'base_changed'
  | 'repository_unknown'
  | 'repository_changed'
  | 'checks_moved_head'
  | 'checks_restore_failed'
  | 'workspace_unknown'
  | 'workspace_has_work'
  | 'record_unreadable';

export class WorkspaceError extends CodedError<WorkspaceErrorCode> {}

/** Names the first few of many paths in a message. */
export function few(names: readonly string[], most = 5): string {
  const shown = names.slice(0, most).map((name) => name.replace(/\p{Cc}/gu, '?').slice(0, 120));
  return shown.join(', ') + (names.length > most ? ` and ${names.length - most} more` : '');
}
