import type { Mirror } from '../mirror/mirror.js';
import type { TaskFolder } from './task-folder/task-folder.js';
import type { Workspace } from './workspace.js';

/** The daemon's side of a workspace, for as long as its run holds the lock. */
export interface Lease {
  readonly workspace: Workspace;
  readonly taskFolder: TaskFolder;
  readonly mirror: Mirror;
  /** Whether the gate held an earlier attempt, so that this one may squash the history. */
  readonly maySquash: boolean;
  /** Set by a commit: every copy's files equal its HEAD, and nothing has run in them since. */
  committed: boolean;
  readonly unlock: () => void;
}
