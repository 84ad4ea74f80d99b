import type { Fence } from './claims.js';
import type { JsonObject, PageQuery } from './common.js';
import type { Task } from './tasks.js';

export type RunStatus = 'running' | 'succeeded' | 'failed' | 'cancelled' | 'suspended';

export interface Run {
  id: string;
  tenantId: string;
  taskId: string;
  claimId: string;
  principalId: string;
  sessionId: string;
  fencingToken: number;
  /** Counts from 1 for each task. */
  attempt: number;
  status: RunStatus;
  startedAt: string;
  finishedAt: string | null;
  input: JsonObject | null;
  output: JsonObject | null;
  failureReason: string | null;
  cancelRequestedAt: string | null;
  cancelRequestedBy: string | null;
  maxDurationSeconds: number | null;
  maxActions: number | null;
  metadata: JsonObject;
  instructionsHash: string | null;
  instructionsRefs: JsonObject | null;
  agentRevisionId: string | null;
  version: number;
  createdAt: string;
  updatedAt: string;
}

export interface RunAndTask {
  run: Run;
  task: Task;
}

export interface RunQuery extends PageQuery {
  taskId?: string;
  claimId?: string;
  status?: RunStatus;
  principalId?: string;
  agentKey?: string;
}

export interface StartRunBody extends Fence {
  /** Required of a registered agent, and refused from anyone else. */
  agentRevisionId?: string;
  input?: JsonObject;
  metadata?: JsonObject;
  maxDurationSeconds?: number;
  maxActions?: number;
}

export interface SucceedRunBody {
  output?: JsonObject;
  /** True unless sent. */
  completeTask?: boolean;
}

export interface FailRunBody {
  failureReason?: string;
  output?: JsonObject;
}

/** For `:cancel` and `:request-cancel`. */
export interface CancelBody {
  reason?: string;
}

export interface SuspendRunBody {
  reason?: string;
  waitingForApprovalId?: string;
}

export interface Checkpoint {
  id: string;
  tenantId: string;
  runId: string;
  taskId: string;
  createdByPrincipalId: string;
  seq: number;
  kind: string;
  data: JsonObject;
  createdAt: string;
}

export interface CheckpointBody {
  kind: string;
  data?: JsonObject;
}

export type ActionStatus = 'started' | 'completed' | 'failed';

export interface Action {
  id: string;
  tenantId: string;
  runId: string;
  taskId: string;
  principalId: string;
  sessionId: string | null;
  skillId: string | null;
  seq: number;
  action: string;
  status: ActionStatus;
  externalReference: string | null;
  metadata: JsonObject;
  startedAt: string;
  finishedAt: string | null;
  createdAt: string;
}

export interface ActionBody {
  action: string;
  /** `completed` unless sent. */
  status?: ActionStatus;
  skill?: string;
  externalReference?: string;
  metadata?: JsonObject;
}

export interface FinishActionBody {
  status: Exclude<ActionStatus, 'started'>;
  externalReference?: string;
  /** Merged into the action's metadata. */
  metadata?: JsonObject;
}
