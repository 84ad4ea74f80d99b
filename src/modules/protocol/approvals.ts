import type { JsonObject, PageQuery } from './common.js';

export type CheckKind = 'deterministic' | 'human' | 'llm_judge' | 'external_state';

/** One acceptance criterion of a task or a task type. */
export interface Check {
  key: string;
  kind: CheckKind;
  description: string;
  spec?: JsonObject | null;
  /** `$.task…` expressions. The check is skipped unless all hold. */
  when?: string[] | null;
}

export type CheckSource = 'output' | 'type' | 'task' | 'rule';

export interface CheckResult {
  key: string;
  kind: CheckKind;
  source: CheckSource;
  status: 'passed' | 'skipped' | 'failed' | 'cancelled';
  evidence: unknown[];
  reason: string | null;
  message?: string;
  details?: JsonObject;
}

export type VerificationStatus =
  'running' | 'waiting_human' | 'waiting_external' | 'passed' | 'failed' | 'cancelled';

/** One attempt to pass a task's checks. */
export interface Verification {
  id: string;
  tenantId: string;
  taskId: string;
  attempt: number;
  status: VerificationStatus;
  trigger: 'run' | 'complete' | 'approval' | 'rule';
  triggerRef: string | null;
  authorityPrincipalId: string;
  checks: (Check & { source: CheckSource })[];
  results: CheckResult[];
  cursor: number;
  skillInvocationId: string | null;
  approvalId: string | null;
  nextCheckAt: string | null;
  startedAt: string;
  finishedAt: string | null;
  updatedAt: string;
}

export type ApprovalStatus = 'pending' | 'approved' | 'rejected' | 'cancelled';

export interface Approval {
  id: string;
  tenantId: string;
  workspaceId: string | null;
  taskId: string | null;
  artifactId: string | null;
  requestedByPrincipalId: string;
  status: ApprovalStatus;
  /** A pending gate blocks claiming and completing the task. */
  gate: boolean;
  requiredRoleId: string | null;
  assignedPrincipalId: string | null;
  decisionByPrincipalId: string | null;
  decisionAt: string | null;
  comment: string;
  version: number;
  outcomeStatus: string | null;
  excludedPrincipals: string[];
  createdAt: string;
  updatedAt: string;
}

export interface ApprovalQuery extends PageQuery {
  status?: ApprovalStatus;
  taskId?: string;
}

/** Takes exactly one of `assignedPrincipalId` and `requiredRoleId`. */
export interface RequestApprovalBody {
  task?: string;
  assignedPrincipalId?: string;
  requiredRoleId?: string;
  gate?: boolean;
  comment?: string;
  artifactId?: string;
  workspaceId?: string;
}

export interface DecisionBody {
  comment?: string;
}
