import { LeaseKeeper, type LeaseTerm } from '../control-plane/lease-keeper.js';
import { hasCode, CodedError } from '../errors/errors.js';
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

export function keepLease(
  client: ControlPlaneClient,
  invocation: Invocation,
  lease: InvocationLease,
): LeaseKeeper {
  const lapse = (): Error => new CodedError('lease_lost', "The skill call's lease has lapsed.");
  return new LeaseKeeper(termOf(invocation), {
    heartbeat: (signal) =>
      client.skills.heartbeat(invocation.id, lease, { signal, retry: false }).then(termOf),
    refusal: (error) => (isLeaseLoss(error) ? lapse() : null),
    lapse,
  });
}

/** Both times are the server's, so a wrong clock on this host does no harm. */
function termOf({ leaseExpiresAt, heartbeatAt, updatedAt }: Invocation): LeaseTerm {
  const renewed = Math.max(Date.parse(updatedAt), Date.parse(heartbeatAt ?? updatedAt));
  const lostAfter = leaseExpiresAt ? Date.parse(leaseExpiresAt) - renewed : Infinity;
  return { lostAfter, renewAfter: Math.min(LONGEST_BEAT_MS, Math.max(SHORTEST_BEAT_MS, lostAfter / 3)) };
}
