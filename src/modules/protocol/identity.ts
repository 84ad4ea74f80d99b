import type { Approval } from './approvals.js';
import type { JsonObject } from './common.js';
import type { Run } from './runs.js';
import type { Session } from './sessions.js';

export type PrincipalKind = 'human' | 'agent' | 'service';

export interface PackageSettings {
  package: string;
  version: number;
  schemaRevision: number;
  values: JsonObject;
}

export interface AgentRevision {
  /** The `agentRevisionId` of runs. */
  id: string;
  agentId: string;
  agentKey: string;
  revision: number;
  /** Stored without defaults. */
  spec: JsonObject;
  specHash: string;
  createdBy: string;
  createdAt: string;
}

/** The answer of `GET /agents/me`. */
export interface Agent {
  id: string;
  tenantId: string;
  key: string;
  displayName: string;
  status: 'active' | 'retired';
  state: 'running' | 'stopped';
  replicas: number;
  currentRevision: number;
  revision: AgentRevision;
  principalId: string | null;
  /** The queue filter. `spec.work.workspace` may be a slug, so it cannot serve as one. */
  workspaceId: string | null;
  retiredAt: string | null;
  retiredBy: string | null;
  version: number;
  createdAt: string;
  updatedAt: string;
  package: JsonObject | null;
  packageSettings: PackageSettings | null;
}

export type SessionSummary = Pick<
  Session,
  | 'id'
  | 'status'
  | 'clientName'
  | 'clientVersion'
  | 'harnessType'
  | 'harnessVersion'
  | 'controlLevel'
  | 'protocolVersion'
  | 'harnessCapabilities'
  | 'startedAt'
  | 'expiresAt'
>;

export interface ClaimSummary {
  id: string;
  taskId: string;
  taskPublicId: string;
  taskTitle: string;
  taskStatus: string;
  sessionId: string;
  fencingToken: number;
  expiresAt: string;
}

export type RunSummary = Pick<
  Run,
  | 'id'
  | 'taskId'
  | 'claimId'
  | 'sessionId'
  | 'status'
  | 'attempt'
  | 'fencingToken'
  | 'startedAt'
  | 'finishedAt'
  | 'cancelRequestedAt'
>;

export interface HarnessContextQuery {
  sessionId?: string;
}

/** The answer of `GET /harness/context`. Sessions and claims are listed only while unexpired. */
export interface HarnessContext {
  protocol: { name: string; supportedVersions: string[] };
  tenant: { id: string; slug: string; name: string };
  principal: { id: string; kind: PrincipalKind; displayName: string; status: string };
  session: SessionSummary | null;
  activeSessions: SessionSummary[];
  activeClaims: ClaimSummary[];
  activeRuns: RunSummary[];
  suspendedRuns: RunSummary[];
  roles: unknown[];
  capabilities: unknown[];
  skills: unknown[];
  pendingApprovals: Partial<Approval>[];
  permissions: string[];
  eventCursor: string;
}

/** Sent to IAM: `POST /api/v1/platform-access-tokens:exchange`. */
export interface TokenExchangeBody {
  token: string;
  audience: string;
  scopes?: string[];
}

export interface TokenExchange {
  accessToken: string;
  tokenType: string;
  /** Seconds. */
  expiresIn: number;
  audience: string;
  scope: string[];
  sessionId: string;
}
