import type { Approval } from './approvals.js';
import type { Artifact, TaskInput } from './artifacts.js';
import type { Claim } from './claims.js';
import type { JsonObject } from './common.js';
import type { ControlMessage } from './control-messages.js';
import type { HarnessContext } from './identity.js';
import type { Checkpoint, Run } from './runs.js';
import type { Task } from './tasks.js';

export interface InstructionLayer {
  source: 'platform' | 'project' | 'taskType';
  ref: string;
  version: number | null;
  text: string;
}

export interface Instructions {
  layers: InstructionLayer[];
  hash: string;
}

export type ContextTask = Pick<
  Task,
  | 'id'
  | 'publicId'
  | 'title'
  | 'description'
  | 'status'
  | 'priority'
  | 'workspaceId'
  | 'version'
  | 'claimEpoch'
>;

export type ContextCheckpoint = Pick<Checkpoint, 'id' | 'runId' | 'seq' | 'kind' | 'data' | 'createdAt'> & {
  runAttempt: number;
};

export type ContextArtifact = Pick<
  Artifact,
  'id' | 'type' | 'name' | 'uri' | 'runId' | 'supersedesArtifactId' | 'createdAt'
>;

/** The answer of `GET /runs/{id}/context`. */
export interface RunContext {
  run: Pick<
    Run,
    | 'id'
    | 'taskId'
    | 'claimId'
    | 'status'
    | 'attempt'
    | 'fencingToken'
    | 'input'
    | 'maxDurationSeconds'
    | 'maxActions'
    | 'cancelRequestedAt'
    | 'startedAt'
    | 'instructionsHash'
    | 'instructionsRefs'
  >;
  instructions: Instructions;
  task: ContextTask;
  workspace: { id: string; slug: string; name: string } | null;
  claim: Pick<Claim, 'id' | 'status' | 'fencingToken' | 'expiresAt' | 'sessionId'> | null;
  /** The newest 50, from all runs of the task. */
  checkpoints: ContextCheckpoint[];
  /** The newest 50. */
  artifacts: ContextArtifact[];
  inputs: TaskInput[];
  requirements: { roles: unknown[]; capabilities: unknown[]; skills: unknown[] };
  relations: { id: string; fromTaskId: string; toTaskId: string; type: string }[];
  approvals: Partial<Approval>[];
  pendingControlMessages: Partial<ControlMessage>[];
  childHandles: { items: unknown[]; hasMore: boolean };
  availableSkills: unknown[];
  eventCursor: string;
}

export interface WorkContextBody {
  task?: string;
  runId?: string;
  query?: string;
  /** True unless sent. */
  includeMemory?: boolean;
  workspaceId?: string;
  projectId?: string;
  includeSubprojects?: boolean;
  maxTokens?: number;
}

/** Comes from another service, hence snake_case. */
export interface MemoryPack {
  trace_id: string;
  sections: {
    kind: string;
    items: { text: string; title: string | null; source_path: string | null; provenance: unknown }[];
  }[];
}

/** The answer of `POST /context`. */
export interface WorkContext {
  operational: HarnessContext & {
    focus?: { task: ContextTask; artifacts: ContextArtifact[]; inputs: TaskInput[] } | null;
    project?: JsonObject | null;
  };
  instructions?: Instructions | null;
  memory: MemoryPack | null;
  memoryStatus: 'ok' | 'disabled' | 'unavailable' | 'timeout' | 'forbidden';
  memoryTraceId: string | null;
  freshness: JsonObject;
  warnings: unknown[];
  taskContext?: JsonObject | null;
}
