export interface Claim {
  id: string;
  tenantId: string;
  taskId: string;
  sessionId: string;
  holderId: string;
  status: 'active' | 'released' | 'stale';
  fencingToken: number;
  intent: string;
  acquiredAt: string;
  heartbeatAt: string;
  expiresAt: string;
  releasedAt: string | null;
  releaseReason: string | null;
}

export interface ClaimBody {
  sessionId: string;
  ttlSeconds?: number;
  intent?: string;
}

export interface ReleaseClaimBody {
  reason?: string;
}

/** Proof that the sender holds the task. */
export interface Fence {
  claimId: string;
  fencingToken: number;
}
