import type { Check } from './approvals.js';
import type { JsonObject } from './common.js';
import type { StatusCategory } from './tasks.js';

export interface Lifecycle {
  initialStatus: string;
  claimStatus: string;
  releaseStatus: string;
  completionStatus: string;
  statuses: { key: string; displayName: string; category: StatusCategory }[];
  transitions: { from: string; to: string[] }[];
}

export interface ArtifactSchema {
  inputs?: { key: string; type: string; from: string; required: boolean }[];
  outputs?: { key: string; type: string; required: boolean; mediaTypes: string[]; content: string }[];
}

/** Sends the task to a skill, never to a coding agent. */
export interface Execution {
  skill: string;
  version: string;
  /** One path over the task, or a path for each input. `$.customFields` unless set. */
  inputs?: string | Record<string, string> | null;
}

/** One immutable version of a type. */
export interface TaskType {
  id: string;
  tenantId: string;
  key: string;
  version: number;
  displayName: string;
  description: string;
  fieldSchema: JsonObject;
  lifecycleSchema: Lifecycle;
  execution: Execution | null;
  approvalSchema: JsonObject;
  contextSchema: JsonObject;
  instructions: string;
  completionSchema: JsonObject;
  artifactSchema: ArtifactSchema;
  acceptance: Check[];
  executorRoles: string[];
  status: 'active' | 'deprecated';
  createdBy: string;
  createdAt: string;
  updatedAt: string;
  package: JsonObject | null;
}
