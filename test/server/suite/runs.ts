import { createHash, randomBytes, randomUUID } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import type { Start } from './harness.js';

export const runs = (start: Start) =>
  describe('runs', () => {
    it('record checkpoints and actions in order, within their budgets', async () => {
      const { runner, exec, task, advance } = await start();
      const { run, fence } = await runner.begin(await task(), { maxActions: 61, maxDurationSeconds: 200 });
      const at = `/runs/${run.id}`;
      expect(await runner.tries(`/tasks/${run.taskId}:start-run`, fence)).toBe('409 run_already_active');
      expect(await exec.tries(`${at}/checkpoints`, { kind: 'k' })).toBe('403 run_holder_mismatch');
      await runner.post(`${at}/checkpoints`, { kind: 'k', data: { a: 1 } });
      const open = await runner.post(`${at}/actions`, {
        action: 'turn',
        status: 'started',
        metadata: { a: 1 },
      });
      await Promise.all(Array.from({ length: 60 }, () => runner.post(`${at}/actions`, { action: 'tool' })));
      expect((await runner.items(`${at}/actions`)).map(({ seq }: any) => seq)).toEqual(
        Array.from({ length: 61 }, (_, place) => place + 1),
      );
      expect(await runner.items(`${at}/actions?limit=2`)).toMatchObject([{ seq: 1 }, { seq: 2 }]);
      expect(await runner.tries(`${at}/actions`, { action: 'tool' })).toBe('409 budget_exceeded');
      await advance(201);
      expect(await runner.tries(`${at}/checkpoints`, { kind: 'k' })).toBe('409 budget_exceeded');
      const finish = `${at}/actions/${open.id}:finish`;
      expect((await runner.post(finish, { status: 'failed', metadata: { b: 2 } })).metadata).toEqual({
        a: 1,
        b: 2,
      });
      expect(await runner.tries(finish, { status: 'failed' })).toBe('409 action_already_finished');
    });

    it('keep or release the claim by how they end, and pass their checkpoints on', async () => {
      const { runner, task, read } = await start();
      const worked = await task();
      for (const [verb, body] of [
        ['fail', {}],
        ['cancel', {}],
        ['succeed', { completeTask: false }],
      ] as const) {
        const { run, claim } = await runner.begin(worked);
        await runner.post(`/runs/${run.id}/checkpoints`, { kind: verb });
        await runner.post(`/runs/${run.id}:${verb}`, body);
        expect(await runner.tries(`/runs/${run.id}:fail`)).toBe('409 run_not_active');
        expect((await read(worked)).activeClaimId).toBe(claim.id);
        const { releasedAt } = await runner.post(`/claims/${claim.id}:release`);
        expect(await read(worked)).toMatchObject({ status: 'todo', updatedAt: releasedAt });
      }
      const { run } = await runner.begin(worked);
      expect((await runner.get(`/runs/${run.id}/context`)).checkpoints).toMatchObject([
        { kind: 'succeed', runAttempt: 3 },
        { kind: 'cancel', runAttempt: 2 },
        { kind: 'fail', runAttempt: 1 },
      ]);
      expect(await runner.post('/context', { runId: run.id })).toMatchObject({
        memoryStatus: 'disabled',
        operational: { focus: { task: { id: worked.id } } },
      });
      expect(await runner.post(`/runs/${run.id}:suspend`)).toMatchObject({
        run: { status: 'suspended' },
        task: { status: 'todo', activeClaimId: null },
      });
      expect(await runner.items(`/runs?taskId=${worked.id}&status=failed`)).toMatchObject([
        { attempt: 1, failureReason: 'failed' },
      ]);
    });

    it('take control messages, acknowledged oldest first', async () => {
      const { operator, runner, task, offered } = await start();
      const { run, fence } = await runner.begin(await task());
      const path = `/runs/${run.id}/control-messages`;
      const send = (body: object, as = operator) =>
        as.send('POST', path, { causalPosition: 'now', ...body }, { 'idempotency-key': randomUUID() });
      const steer = { operation: 'steer', directive: 'Left.', expectedRunVersion: 1 };
      expect(await operator.tries(path, { ...steer, causalPosition: 'now' })).toBe('400 invalid_request');
      expect((await send(steer)).body.runVersion).toBe(2);
      expect((await send(steer)).outcome).toBe('409 run_version_conflict');
      await operator.post(`/runs/${run.id}:request-cancel`);
      expect((await operator.post(`/runs/${run.id}:request-cancel`)).version).toBe(3);
      expect(await runner.tries(`/runs/${run.id}/actions`, { action: 'a' })).toBe('409 run_cancel_requested');

      const { items, nextCursor } = await runner.get(path);
      expect(await runner.get(`${path}?cursor=${nextCursor}`)).toEqual({
        items: [],
        nextCursor,
        hasMore: false,
      });
      const acknowledge = (place: number, expectedRunVersion: number) =>
        runner.tries(`${path}/${items[place].id}:acknowledge`, {
          ...fence,
          status: 'superseded',
          expectedRunVersion,
          expectedMessageVersion: 1,
        });
      expect(await acknowledge(1, 3)).toBe('409 control_message_out_of_order');
      expect(await acknowledge(0, 3)).toBe('200');
      expect(await acknowledge(0, 4)).toBe('409 control_message_terminal');
      expect(await acknowledge(1, 4)).toBe('200');

      const force = { operation: 'force_cancel', reason: 'Stuck', expectedRunVersion: 5 };
      expect((await send(force, runner)).outcome).toBe('403 permission_denied');
      await send(force);
      expect([(await runner.get(`/runs/${run.id}`)).status, await offered()]).toEqual([
        'cancelled',
        ['A task'],
      ]);
    });

    it('hand in artifacts, inline or uploaded', async () => {
      const { server, runner, exec, task } = await start();
      const { run } = await runner.begin(await task());
      const report = { type: 'report', name: 'r', runId: run.id };
      const inline = await runner.post('/artifacts', { ...report, content: { summary: 's' } });
      expect(await runner.items(`/artifacts?taskId=${run.taskId}&type=report`)).toEqual([inline]);
      expect(await runner.tries('/artifacts', { ...report, task: (await task()).id })).toBe(
        '422 artifact_mismatch',
      );
      expect(await exec.tries('/artifacts', report)).toBe('403 run_holder_mismatch');
      expect((await runner.send('GET', `/artifacts/${inline.id}/content`)).outcome).toBe(
        '404 content_not_found',
      );

      for (const bytes of [randomBytes(1_500_000), Buffer.alloc(0)]) {
        const { contentRef, sha256 } = (await runner.send('PUT', '/artifact-contents', bytes)).body;
        expect(sha256).toBe(createHash('sha256').update(bytes).digest('hex'));
        expect(await exec.tries('/artifacts', { type: 't', name: 'n', contentRef })).toBe(
          '422 content_ref_not_found',
        );
        expect(await runner.tries('/artifacts', { ...report, contentRef, uri: 'x:y' })).toBe(
          '422 invalid_artifact_content',
        );
        const { id } = await runner.post('/artifacts', { ...report, contentRef });
        const download = await fetch(`${server.url}/api/v1/artifacts/${id}/content`, {
          headers: { authorization: `Bearer ${server.keys.runner}` },
        });
        expect([download.headers.get('etag'), download.headers.get('content-type')]).toEqual([
          `"sha256:${sha256}"`,
          'application/json',
        ]);
        expect(Buffer.from(await download.arrayBuffer()).equals(bytes)).toBe(true);
      }
    });

    it('list large artifacts in short pages', async () => {
      const { runner } = await start();
      for (let count = 0; count < 10; count++)
        await runner.post('/artifacts', { type: 't', name: 'n', content: { text: 'x'.repeat(1_000_000) } });
      const first = await runner.get('/artifacts');
      expect([
        first.items.length,
        (await runner.items(`/artifacts?cursor=${first.nextCursor}`)).length,
      ]).toEqual([9, 1]);
    });
  });
