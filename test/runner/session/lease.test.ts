import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { ControlPlaneError } from '../../../src/modules/control-plane/errors.js';
import { Lease } from '../../../src/modules/runner/session/lease.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

const refusal = (status: number, code: string) => new ControlPlaneError({ status, code, message: code });

test('a lease is renewed after each fifth of its life', async () => {
  const heartbeat = vi.fn(async () => {});
  const lease = new Lease(heartbeat, 300);
  await vi.advanceTimersByTimeAsync(600_500);
  expect(heartbeat).toHaveBeenCalledTimes(10);
  expect(lease.signal.aborted).toBe(false);
});

test('an unanswered lease counts as lost well before it runs out', async () => {
  const lease = new Lease(() => new Promise(() => {}), 300);
  await vi.advanceTimersByTimeAsync(179_000);
  expect(lease.signal.aborted).toBe(false);
  await vi.advanceTimersByTimeAsync(2000);
  expect(lease.signal.reason.code).toBe('lease_lost');
});

test.each([
  ['claim_expired', 'lease_lost'],
  ['session_not_active', 'lease_lost'],
  ['stale_claim', 'ownership_lost'],
])('%s loses it at once, as %s', async (code, reason) => {
  const lease = new Lease(() => Promise.reject(refusal(409, code)), 300);
  await expect(lease.confirm()).rejects.toMatchObject({ code: reason });
});

test("a fault of the server's own does not lose it", async () => {
  vi.useRealTimers();
  const heartbeat = vi.fn(async () => {}).mockRejectedValueOnce(refusal(500, 'internal_error'));
  const lease = new Lease(heartbeat, 300);
  await lease.confirm();
  expect(heartbeat).toHaveBeenCalledTimes(2);
  lease.end();
});

test('a claim is lost with its session', () => {
  const session = new Lease(async () => {}, 300);
  const claim = new Lease(async () => {}, 300, session);
  session.end();
  expect(claim.signal.reason.code).toBe('lease_lost');
});
