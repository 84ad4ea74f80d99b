import type { JsonObject } from './common.js';

export interface Session {
  id: string;
  tenantId: string;
  principalId: string;
  onBehalfOfId: string | null;
  delegationId: string | null;
  status: 'active' | 'stale' | 'closed';
  clientName: string;
  clientVersion: string;
  controlLevel: 'connected' | 'human_operated';
  harnessType: string | null;
  harnessVersion: string | null;
  protocolVersion: string | null;
  harnessCapabilities: string[] | null;
  hostname: string | null;
  environment: JsonObject | null;
  metadata: JsonObject;
  startedAt: string;
  heartbeatAt: string;
  expiresAt: string;
  endedAt: string | null;
}

export interface Harness {
  type: string;
  version?: string;
  /** `"1"` unless sent. */
  protocolVersion?: string;
  capabilities?: string[];
  hostname?: string;
  environment?: JsonObject;
}

export interface OpenSessionBody {
  clientName: string;
  clientVersion?: string;
  metadata?: JsonObject;
  ttlSeconds?: number;
  onBehalfOf?: string;
  harness?: Harness;
}

/** For sessions and claims. Without `ttlSeconds` the lease gets the default 300, not its earlier length. */
export interface HeartbeatBody {
  ttlSeconds?: number;
}
