import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode } from '../errors/errors.js';
import type { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import { ControlPlaneError, reactionTo } from '../control-plane/errors.js';
import type { Invocation, InvocationLease } from '../protocol/skills.js';

const LONGEST_BEAT_MS = 30_000;
const SHORTEST_BEAT_MS = 200;

export function isLeaseLoss(error: unknown): boolean {
  return (
    hasCode(error, 'stale_invocation_lease', 'invocation_terminal') ||
    reactionTo(error) === 'session_lost' ||
    (error instanceof ControlPlaneError && error.status === 404)
  );
}

/** Renews the lease until `signal` aborts. Resolves earlier only when the lease is lost or has run out. */
export async function holdLease(
  client: ControlPlaneClient,
  invocation: Invocation,
  lease: InvocationLease,
  signal: AbortSignal,
): Promise<void> {
  let expiry = expiryOf(invocation);
  while (!signal.aborted && performance.now() < expiry) {
    try {
      const pause = Math.min(LONGEST_BEAT_MS, Math.max(SHORTEST_BEAT_MS, (expiry - performance.now()) / 3));
      await sleep(pause, undefined, { signal });
      expiry = expiryOf(await client.skills.heartbeat(invocation.id, lease, { signal, retry: false }));
    } catch (error) {
      if (isLeaseLoss(error)) return;
    }
  }
}

/** Both times are the server's, so a wrong clock on this host does no harm. */
function expiryOf({ leaseExpiresAt, heartbeatAt, updatedAt }: Invocation): number {
  const renewed = Math.max(Date.parse(updatedAt), Date.parse(heartbeatAt ?? updatedAt));
  return performance.now() + (leaseExpiresAt ? Date.parse(leaseExpiresAt) - renewed : Infinity);
}
