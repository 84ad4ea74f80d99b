import { describe, expect, it } from 'vitest';
import type { Start } from './harness.js';

export const leases = (start: Start) =>
  describe('leases', () => {
    it('give a task to one of many claimants', async () => {
      const { runner, task, read } = await start();
      const wanted = await task();
      const sessions = await Promise.all(Array.from({ length: 12 }, () => runner.session()));
      const outcomes = await Promise.all(
        sessions.map(({ id }) => runner.tries(`/tasks/${wanted.publicId}:claim`, { sessionId: id })),
      );
      expect(outcomes.sort()).toEqual(['200', ...Array(11).fill('409 task_already_claimed')]);
      expect(await read(wanted)).toMatchObject({ status: 'in_progress', claimEpoch: 1, version: 2 });
    });

    it('last for their TTL, and are never revived', async () => {
      const { runner, exec, advance } = await start();
      expect(await runner.tries('/sessions', { clientName: 'c', ttlSeconds: 9 })).toBe('422 invalid_ttl');
      expect(
        await runner.tries('/sessions', { clientName: 'c', harness: { type: 'a', protocolVersion: '3' } }),
      ).toBe('422 unsupported_protocol_version');
      const session = await runner.session({
        ttlSeconds: 100,
        harness: { type: 'a', capabilities: ['resume', 'flying'] },
      });
      expect(session).toMatchObject({ protocolVersion: '1', harnessCapabilities: ['resume'] });
      const beat = `/sessions/${session.id}:heartbeat`;
      expect(await exec.tries(beat)).toBe('403 session_owner_mismatch');
      const { heartbeatAt, expiresAt } = await runner.post(beat);
      expect(Date.parse(expiresAt) - Date.parse(heartbeatAt)).toBe(300_000);
      await advance(301, { sweep: false });
      expect(await runner.tries(beat)).toBe('409 session_expired');
    });

    it.each([true, false])('fence out a holder whose lease has passed (swept: %s)', async (sweep) => {
      const { runner, task, advance, offered } = await start();
      const moved = await task();
      const old = await runner.begin(moved);
      await runner.post(`/sessions/${old.sessionId}:heartbeat`, { ttlSeconds: 3600 });
      await advance(301, { sweep });
      if (sweep) expect(await offered()).toEqual(['A task']);
      expect(await runner.tries(`/claims/${old.claim.id}:heartbeat`)).toBe('409 claim_expired');
      expect(await runner.tries(`/runs/${old.run.id}/checkpoints`, { kind: 'k' })).toBe('409 stale_claim');
      expect(await runner.tries(`/runs/${old.run.id}/actions`, { action: 'a' })).toBe('409 stale_claim');
      expect(await runner.tries(`/runs/${old.run.id}:succeed`)).toBe('409 stale_claim');

      const next = await runner.begin(moved);
      expect(next.run).toMatchObject({ attempt: 2, fencingToken: 2 });
      expect(await runner.get(`/runs/${old.run.id}`)).toMatchObject({
        status: 'failed',
        failureReason: 'superseded',
      });
      expect(await runner.tries(`/tasks/${moved.id}:start-run`, old.fence)).toBe('409 stale_claim');
      await runner.post(`/claims/${old.claim.id}:release`);
      expect((await runner.post(`/runs/${next.run.id}:succeed`)).task).toMatchObject({
        status: 'done',
        activeClaimId: null,
      });
    });

    it('end with their session, which leaves the run for recovery', async () => {
      const { operator, runner, task, advance, offered } = await start();
      const [closed, expired] = [await runner.begin(await task()), await runner.begin(await task())];
      await runner.send('PUT', `/ext/runners/${expired.sessionId}`, { ready: true });
      expect(await operator.items('/ext/runners')).toMatchObject([
        { id: expired.sessionId, status: { ready: true } },
      ]);
      await runner.post(`/sessions/${closed.sessionId}:close`);
      expect(await runner.tries(`/sessions/${closed.sessionId}:close`)).toBe('200');
      expect(await runner.tries(`/claims/${closed.claim.id}:heartbeat`)).toBe('409 claim_not_active');
      expect(await runner.get('/harness/context')).toMatchObject({
        activeSessions: [{ id: expired.sessionId }],
        activeClaims: [{ id: expired.claim.id, taskPublicId: 'TASK-000002' }],
        activeRuns: [{ id: expired.run.id }, { id: closed.run.id }],
      });
      await runner.post(`/claims/${expired.claim.id}:heartbeat`, { ttlSeconds: 3600 });
      await advance(301, { sweep: false });
      expect(await runner.tries(`/claims/${expired.claim.id}:heartbeat`)).toBe('409 session_not_active');
      await advance(0);
      expect(await offered()).toHaveLength(2);
      expect(await operator.items('/ext/runners')).toEqual([]);
      expect(await runner.tries(`/runs/${expired.run.id}:fail`, { failureReason: 'restart_recovery' })).toBe(
        '200',
      );
    });
  });
