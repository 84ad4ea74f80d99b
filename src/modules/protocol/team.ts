/** People, what they did, and the order and time of tasks. Only the built-in server has these, under `/api/ext`. */
import type { JsonObject } from './common.js';
import type { PrincipalKind } from './identity.js';
import type { TaskState } from './task-state.js';

export const ROLES = ['admin', 'member', 'viewer'] as const;

export type Role = (typeof ROLES)[number];

export interface User {
  /** Also the id of the person's principal. */
  id: string;
  name: string;
  role: Role;
  createdAt: string;
  /** The record stays, so that earlier work keeps its name. */
  removedAt: string | null;
}

/** The key and the link are shown once: the server keeps only their hashes. */
export interface AddedUser {
  user: User;
  apiKey: string;
  link: string;
}

/** Who the caller is, and what it may do. */
export interface Me {
  id: string;
  name: string;
  kind: PrincipalKind;
  /** Null for an agent. */
  role: Role | null;
  /** Complete, so that `admin` need not be read as "all". A route's `x-access` names those that it takes. */
  permissions: string[];
}

export interface AuditEntry {
  id: string;
  at: string;
  actorId: string;
  actor: string;
  /** Such as `task.created`, `approval.approved` or `user.removed`. */
  action: string;
  taskId: string | null;
  /** A task's public id, or the name of a person, an agent or a schedule. */
  subject: string;
  details: JsonObject;
}

export interface Wait {
  code: string;
  /** A sentence for people. */
  message: string;
}

/** What a task waits for, and who is behind it. */
export interface TaskStanding {
  /** Null for a task that is running, blocked or over, or that a free runner can take. */
  wait: Wait | null;
  /** False if its next run has no agent's turn, and so costs nothing. */
  needsAgent: boolean;
  after: { publicId: string; title: string; state: TaskState }[];
  addedBy: string;
  /** Oldest first. */
  decisions: { approvalId: string; status: 'approved' | 'rejected'; by: string; at: string }[];
}

/** Each field replaces what the task has, and one that is left out stays. */
export interface TaskOrderBody {
  /** The tasks that must be done first, by id or public id. */
  after?: string[];
  startDate?: string | null;
}

export interface Schedule {
  id: string;
  name: string;
  cron: string;
  timeZone: string;
  /** The body of `POST /tasks` for each task. */
  task: JsonObject;
  nextAt: string;
  /** The public id of the task that it added last. */
  lastTask: string | null;
  /** What happened when it was last due. `cause` says why no task was added. */
  last: { at: string; outcome: 'added' | 'skipped' | 'failed'; cause: string | null } | null;
  createdBy: string;
  createdAt: string;
}
