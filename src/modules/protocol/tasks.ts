import type { Check, VerificationStatus } from './approvals.js';
import type { Fence } from './claims.js';
import type { JsonObject, PageQuery } from './common.js';
import type { PrincipalKind } from './identity.js';

/** Statuses are defined by the tenant, so decide by category. */
export type StatusCategory = 'backlog' | 'active' | 'blocked' | 'terminal_success' | 'terminal_cancelled';

/** Most urgent first. */
export const PRIORITIES = ['critical', 'high', 'medium', 'low'] as const;
export type Priority = (typeof PRIORITIES)[number];

export interface Task {
  id: string;
  tenantId: string;
  publicId: string;
  workspaceId: string | null;
  projectId: string | null;
  typeId: string;
  typeKey: string;
  typeVersion: number;
  title: string;
  description: string;
  status: string;
  systemStatusCategory: StatusCategory;
  priority: Priority;
  ownerId: string | null;
  assigneeId: string | null;
  customFields: JsonObject;
  startDate: string | null;
  dueDate: string | null;
  goalId: string | null;
  origin: JsonObject;
  /** The task's own checks, without those of its type. */
  acceptance: Check[];
  evidence: unknown[];
  version: number;
  claimEpoch: number;
  activeClaimId: string | null;
  createdBy: string;
  createdAt: string;
  updatedAt: string;
  completedAt: string | null;
  verification: { id: string; status: VerificationStatus; attempt: number; updatedAt: string } | null;
}

interface ScopeQuery extends PageQuery {
  workspaceId?: string;
  includeDescendants?: boolean;
  projectId?: string;
  includeSubprojects?: boolean;
  assigneeId?: string;
}

export interface AvailableWorkQuery extends ScopeQuery {
  /** Overrides `assigneeId`. */
  assignedToMe?: boolean;
  typeKey?: readonly string[];
}

export interface TaskQuery extends ScopeQuery {
  status?: string;
  systemStatusCategory?: StatusCategory;
  typeKey?: string;
  priority?: Priority;
  ownerId?: string;
  /** Text search. */
  q?: string;
}

interface EditableTaskFields {
  title?: string;
  description?: string;
  priority?: Priority;
  status?: string;
  ownerId?: string | null;
  /** A principal's id, or `agent:<key>`. */
  assigneeId?: string | null;
  workspaceId?: string | null;
  /** Replaced whole. */
  customFields?: JsonObject;
  acceptance?: Check[];
}

export interface CreateTaskBody extends EditableTaskFields {
  title: string;
  typeKey?: string;
  typeVersion?: number;
  typeId?: string;
  startDate?: string;
  dueDate?: string;
  parentTask?: string;
  goalId?: string;
  evidence?: unknown[];
  origin?: JsonObject;
  requirements?: JsonObject;
}

/** The fence is required while the task has a live claim. */
export interface UpdateTaskBody extends EditableTaskFields, Partial<Fence> {}

export interface TransitionTarget {
  status: string;
  displayName: string;
  systemStatusCategory: StatusCategory;
  route: 'update' | 'complete';
}

export interface Transitions {
  taskId: string;
  publicId: string;
  typeId: string;
  typeKey: string;
  typeVersion: number;
  status: string;
  systemStatusCategory: StatusCategory;
  targets: TransitionTarget[];
}

export interface Comment {
  id: string;
  tenantId: string;
  taskId: string;
  authorPrincipalId: string;
  author: { kind: PrincipalKind; displayName: string };
  body: string;
  runId: string | null;
  artifactId: string | null;
  version: number;
  createdAt: string;
  updatedAt: string;
  editedAt: string | null;
}

export interface CommentBody {
  body: string;
  runId?: string;
  artifactId?: string;
}
