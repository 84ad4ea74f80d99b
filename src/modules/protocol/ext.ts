/**
 * What the built-in Control Plane offers beyond the protocol. Paths are under `/api/ext`; keys, errors,
 * paging and idempotency work as they do under `/api/v1`. Another server answers all of these with 404.
 */
import type { Check } from './approvals.js';
import type { JsonObject } from './common.js';
import type { Agent } from './identity.js';
import type { SkillContract } from './skills.js';
import type { ArtifactSchema, Execution } from './task-types.js';
import type { CreateTaskBody } from './tasks.js';

/** The type whose work a person reviews before it is merged. */
export const CODING_TASK = 'coding-task';

/** `POST /tasks` answers 201 with the Task, or 409 `public_id_taken`. */
export interface CreateNamedTaskBody extends CreateTaskBody {
  publicId?: string;
  /** The tasks that must be done first, by id or public id. */
  after?: readonly string[];
}

/**
 * `POST /tasks:reserve` creates the task, or reopens it from any state, and answers 200 with the Task.
 * From then on only the `exec` principal is offered it or can claim it.
 */
export interface ReserveTaskBody {
  publicId?: string;
  title: string;
  /** A reopened task keeps its description unless one is sent. */
  description?: string;
  /** Laid over the fields that a reopened task has. */
  customFields?: JsonObject;
  /** Ends a live claim, whose holder the caller knows to be dead. Without it: 409 `task_already_claimed`. */
  takeOver?: boolean;
}

/**
 * `POST /tasks/{ref}:cancel` and `POST /tasks/{ref}:retry` answer 200 with the Task.
 *
 * Cancel asks a running run to stop and withdraws a pending review; it is refused with 409
 * `task_already_completed` or `skill_running`. Retry queues the task again or, when only its merge was
 * left undone, repeats just that; it is refused with 409 `task_already_completed`, `task_claimed` or
 * `verification_pending`.
 */
export interface TaskCommandBody {
  /** Added to the task's comments, where its next run reads it. */
  comment?: string;
}

/** `POST /approvals/{id}:reject` is the protocol's rejection, and also takes comments on lines of the diff. */
export interface ReviewBody {
  comment?: string;
  lines?: LineComment[];
}

export interface LineComment {
  path: string;
  /** Left out for a comment on the whole file. */
  line?: number;
  /** Whether `line` counts in the file as it was, or as it is now, which is the default. */
  side?: 'old' | 'new';
  /** The code down to that line. */
  code?: string;
  text: string;
}

/** `POST /tasks:import` answers 200 with the open Task of that issue, which it creates if there is none. */
export interface ImportIssueBody extends Omit<CreateNamedTaskBody, 'title'> {
  /** The issue's address on the forge. */
  issue: string;
  /** In place of the issue's own. A `description` is added to the issue's text. */
  title?: string;
}

export type CiState = 'none' | 'pending' | 'passed' | 'failed';

/** `GET /tasks/{ref}/forge` answers this, or 404 for a task that has neither an issue nor a pull request. */
export interface ForgeStanding {
  issue: { number: number; url: string } | null;
  pullRequest: { number: number; url: string; state: 'open' | 'merged' | 'closed'; draft: boolean } | null;
  /** On the pull request's head, with the names of the jobs that failed. */
  ci: { state: CiState; failed: string[] } | null;
  /** What the task waits for on the forge, as a sentence. */
  wait: string | null;
}

/** `POST /task-types` answers 201 with the key's next version. `GET /task-types` is a page of TaskType. */
export interface RegisterTaskTypeBody {
  key: string;
  displayName?: string;
  description?: string;
  instructions?: string;
  /** JSON Schema of `customFields`. */
  fieldSchema?: JsonObject;
  execution?: Execution;
  /** An input's `from` is `parent`: the newest artifact of that type on the task's `parentTask`. */
  artifactSchema?: ArtifactSchema;
  acceptance?: Check[];
}

/** `POST /skills` answers 201 with the Skill, or 409 `skill_exists`. `GET /skills` is a page of Skill. */
export interface RegisterSkillBody {
  name: string;
  version: string;
  /** `none` unless sent. An `external_write` needs a person's word, or a task type that names it. */
  sideEffects?: 'none' | 'external_read' | 'external_write';
  riskLevel?: 'low' | 'medium' | 'high';
  contract: SkillContract;
}

/**
 * `POST /agents:apply` takes an Agent description and answers 200 with `AppliedAgent`.
 * `GET /agents` is a page of Agent; `GET /agents/{key}` and `POST /agents/{key}:retire` answer one.
 */

export interface AppliedAgent {
  agent: Agent;
  /** `updated`: only `state` or `replicas` changed, which makes no revision. */
  outcome: 'created' | 'revised' | 'updated' | 'unchanged';
}

/** `POST /agents/{key}/keys` answers 201 with `IssuedKey`. A repeat issues another key. */
export interface IssueKeyBody {
  revokeOthers?: boolean;
}

export interface IssuedKey {
  /** Shown once: the server keeps only its hash. */
  apiKey: string;
  principalId: string;
}

/** `PUT /runners/{sessionId}` takes any JSON object as the status. `GET /runners` is a page of these. */
export interface RunnerReport {
  /** The session's id. */
  id: string;
  principalId: string;
  status: JsonObject;
  updatedAt: string;
}

/** How the commit of a `commit` artifact stands to its target branch now. */
export interface BaseStanding {
  /** Null for a base that is a tag or a commit. */
  readonly branch: string | null;
  /** The commits of the target that it lacks. */
  readonly behind: number;
  /** The files in which a merge would conflict; null when it would be clean. */
  readonly conflicts: readonly string[] | null;
  /** Whether the target no longer has the commit that the work was built on. */
  readonly rewritten: boolean;
  /** The forge did not answer, so the target is that of the last fetch. */
  readonly stale: boolean;
}
