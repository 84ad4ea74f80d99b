import type { JsonObject } from './common.js';
import type { PackageSettings } from './identity.js';
import type { ApprovedChecks } from './merge-checks.js';

export interface SkillImplementation {
  /** `local`, `http` or `mcp`. */
  protocol: string;
  endpoint?: string | null;
  entrypoint?: string | null;
  auth?: { audience: string; scopes?: string[] } | null;
}

export interface SkillContract {
  /** JSON Schema 2020-12, like `outputs`. */
  inputs: JsonObject;
  outputs: JsonObject;
  /** 60 unless set. */
  timeoutSeconds?: number;
  retryPolicy?: { maxAttempts?: number; backoffSeconds?: number };
  idempotency?: 'required' | 'natural' | 'none';
  requiredPermissions?: string[];
  preconditions?: unknown[];
  postconditions?: unknown[];
  costModel?: JsonObject | null;
  implementation: SkillImplementation;
}

export interface Skill {
  id: string;
  name: string;
  version: string;
  protocol: string;
  sideEffects: string | null;
  riskLevel: string | null;
  contract: SkillContract | null;
  status: string;
}

export type InvocationStatus = 'pending' | 'running' | 'succeeded' | 'failed' | 'cancelled';

export interface InvocationError {
  /** Matches `^[a-z0-9][a-z0-9_.-]*$`. */
  code: string;
  message?: string;
  retryable?: boolean;
  details?: JsonObject;
}

export interface Invocation {
  id: string;
  tenantId: string;
  skillId: string;
  skill: { name: string; version: string };
  requestedBy: { kind: string; ref: string };
  inputs: JsonObject;
  authorityPrincipalId: string;
  authorizationBasis: JsonObject | null;
  idempotencyKey: string | null;
  status: InvocationStatus;
  attempt: number;
  maxAttempts: number;
  availableAt: string;
  output: JsonObject | null;
  error: InvocationError | null;
  cost: JsonObject | null;
  fencingToken: number;
  executorPrincipalId: string | null;
  executorSessionId: string | null;
  leaseExpiresAt: string | null;
  heartbeatAt: string | null;
  taskId: string | null;
  runId: string | null;
  artifactId: string | null;
  createdAt: string;
  updatedAt: string;
  startedAt: string | null;
  finishedAt: string | null;
}

export interface InvokeSkillBody {
  inputs: JsonObject;
  idempotencyKey?: string;
  /** A task reference. */
  taskId?: string;
  runId?: string;
  approvalId?: string;
}

export interface ClaimInvocationBody {
  protocols: string[];
  localEntrypoints?: string[];
  httpOrigins?: string[];
  mcpEndpoints?: string[];
  audiences?: string[];
  sessionId?: string;
  leaseSeconds?: number;
  invocationId?: string;
}

export interface ClaimedInvocation {
  invocation: Invocation;
  skill: Omit<Skill, 'status' | 'contract'> & { contract: SkillContract };
  settings: PackageSettings | null;
  /** Only the built-in server sends this. It asks for the checks to be run on the merged result. */
  mergeChecks?: ApprovedChecks;
}

/** A claim that named a session must name it on every later call. */
export interface InvocationLease {
  fencingToken: number;
  sessionId?: string;
}

export interface InvocationHeartbeatBody extends InvocationLease {
  leaseSeconds?: number;
}

export interface CompleteInvocationBody extends InvocationLease {
  output: JsonObject;
  cost?: JsonObject;
}

export interface FailInvocationBody extends InvocationLease {
  error: InvocationError;
}
