/** Calls under `/api/ext` for a person who works on a task. `POST /tasks/{ref}:submit` takes a `TaskCommandBody`. */
import type { JsonObject } from './common.js';
import type { Checkpoint, Run } from './runs.js';
import type { Priority } from './tasks.js';
import type { TaskOrderBody } from './team.js';

/**
 * `POST /tasks/{ref}:edit` answers 200 with the Task. While it runs, its text and priority can change, and its agent or
 * fields give 409 `task_claimed`. Its order changes only while it is queued or blocked: else 409 `task_not_waiting`.
 */
export interface TaskEditBody extends TaskOrderBody {
  title?: string;
  description?: string;
  priority?: Priority;
  /** `agent:<key>`, or null for nobody. */
  assigneeId?: string | null;
  /** Laid over the task's custom fields. Null removes one. */
  fields?: JsonObject;
  /** If the task is at another: 409 `version_conflict`. */
  expectedVersion?: number;
}

export function changedFields(fields: JsonObject, changes: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries({ ...fields, ...changes }).filter(([name]) => changes[name] !== null),
  );
}

/** `GET /tasks/{ref}/patch`: what the task's newest published commit changes in its base. */
export interface TaskPatch {
  branch: string;
  base: string;
  commit: string;
  /** The commit saves a run that did not finish. */
  unfinished: boolean;
  /** As `git apply` takes it, in base64: a patch has the files' bytes, whatever their encoding. */
  patch: string;
}

/** The commit in which a run that did not finish has left its work. */
export interface SavedWork {
  branch: string;
  commit: string;
  published: boolean;
}

/** A run that was ended after a restart could post no checkpoint, and has it in its output. */
export function savedWorkOf({ output }: Run, checkpoints: readonly Checkpoint[]): SavedWork | null {
  const last = checkpoints.findLast(({ kind }) => kind === 'execution.workspace');
  const { branch, head, published, wip } = Object(output?.workspace ?? last?.data) as JsonObject;
  if (!wip || typeof branch !== 'string' || typeof head !== 'string') return null;
  return { branch, commit: head, published: published === true };
}
