import type { Fence } from './claims.js';

export type ControlOperation = 'queue' | 'steer' | 'redirect' | 'request_cancel' | 'force_cancel';

export type ControlResolution = 'applied' | 'rejected' | 'superseded';

export interface ControlMessage {
  id: string;
  tenantId: string;
  runId: string;
  taskId: string;
  seq: number;
  operation: ControlOperation;
  status: 'accepted' | ControlResolution;
  causalPosition: string;
  directive: string | null;
  reason: string;
  safeBoundary: string | null;
  idempotencyKey: string;
  requestedByPrincipalId: string;
  acknowledgedByPrincipalId: string | null;
  requestId: string;
  correlationId: string;
  causationId: string | null;
  version: number;
  acceptedAt: string;
  resolvedAt: string | null;
}

export interface ControlMessageResult {
  controlMessage: ControlMessage;
  runVersion: number;
}

export interface ControlMessageBody {
  operation: ControlOperation;
  causalPosition: string;
  expectedRunVersion: number;
  directive?: string;
  reason?: string;
}

export interface AcknowledgeBody extends Fence {
  status: ControlResolution;
  expectedRunVersion: number;
  expectedMessageVersion: number;
  /** Required for `applied`. */
  safeBoundary?: string;
  reason?: string;
}
