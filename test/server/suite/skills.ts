import { describe, expect, it } from 'vitest';
import type { Start } from './harness.js';

const INVOKE = '/skills/add@1:invoke';
const CLAIM = '/skill-invocations:claim';
const ADDER = { protocols: ['http'], httpOrigins: ['https://skills.example'], audiences: ['maths'] };

export const skills = (start: Start) => {
  async function withSkill(more = {}) {
    const harness = await start();
    await harness.operator.post('/ext/skills', {
      name: 'add',
      version: '1',
      contract: {
        inputs: { type: 'object', required: ['a'] },
        outputs: { type: 'object', required: ['sum'] },
        retryPolicy: { maxAttempts: 3, backoffSeconds: 50 },
        implementation: {
          protocol: 'http',
          endpoint: 'https://skills.example/add',
          auth: { audience: 'maths' },
        },
      },
      ...more,
    });
    return harness;
  }

  describe('skill invocations', () => {
    it('check their inputs, and are queued once for a key', async () => {
      const { runner } = await withSkill();
      const deep = JSON.parse('['.repeat(25) + ']'.repeat(25));
      for (const inputs of [{}, { a: deep }, { a: Array(5000).fill(0) }, { a: 'x'.repeat(270_000) }]) {
        expect(await runner.tries(INVOKE, { inputs })).toBe('400 invalid_skill_inputs');
      }
      const call = { inputs: { a: 1 }, idempotencyKey: 'k' };
      expect((await Promise.all([1, 2, 3].map(() => runner.tries(INVOKE, call)))).sort()).toEqual([
        '200',
        '200',
        '201',
      ]);
      expect(await runner.tries(INVOKE, { ...call, inputs: { a: 2 } })).toBe('409 idempotency_key_reuse');
    });

    it('go to one executor that declares them', async () => {
      const { runner } = await withSkill();
      const { id } = await runner.post(INVOKE, { inputs: { a: 1 } });
      for (const unfit of [
        { protocols: ['mcp'] },
        { audiences: [] },
        { httpOrigins: ['https://skills.exam'] },
      ]) {
        expect(await runner.tries(CLAIM, { ...ADDER, ...unfit })).toBe('204');
      }
      expect((await Promise.all([1, 2, 3].map(() => runner.tries(CLAIM, ADDER)))).sort()).toEqual([
        '200',
        '204',
        '204',
      ]);
      expect(
        await runner.post(`/skill-invocations/${id}:complete`, { fencingToken: 1, output: {} }),
      ).toMatchObject({
        status: 'failed',
        error: { code: 'output_contract_violation' },
      });
      expect(await runner.tries(`/skill-invocations/${id}:cancel`)).toBe('409 invocation_terminal');
    });

    it('are not leased by a late duplicate of a poll that found nothing', async () => {
      const { runner } = await withSkill();
      const poll = async () => (await runner.send('POST', CLAIM, ADDER, { 'idempotency-key': 'k' })).status;
      await poll();
      await runner.post(INVOKE, { inputs: { a: 1 } });
      expect([await poll(), await runner.tries(CLAIM, ADDER)]).toEqual([204, '200']);
    });

    it('use up an attempt on a retryable failure or an expired lease', async () => {
      const { runner, advance } = await withSkill();
      const at = `/skill-invocations/${(await runner.post(INVOKE, { inputs: { a: 1 } })).id}`;
      const { invocation } = await runner.post(CLAIM, ADDER);
      const beat = await runner.post(`${at}:heartbeat`, { fencingToken: 1, leaseSeconds: 3600 });
      expect(Date.parse(beat.leaseExpiresAt) - Date.parse(invocation.startedAt)).toBe(150_000);
      await advance(151);
      expect(await runner.tries(`${at}:complete`, { fencingToken: 1, output: { sum: 1 } })).toBe(
        '409 stale_invocation_lease',
      );
      for (const [fencingToken, status] of [
        [2, 'pending'],
        [3, 'failed'],
      ]) {
        expect(await runner.tries(CLAIM, ADDER)).toBe('204');
        await advance(51);
        await runner.post(CLAIM, ADDER);
        expect(
          (await runner.post(`${at}:fail`, { fencingToken, error: { code: 'down', retryable: true } }))
            .status,
        ).toBe(status);
      }
    });

    it('use up an attempt as soon as the session of their executor is closed', async () => {
      const { runner, advance } = await withSkill();
      const { id } = await runner.post(INVOKE, { inputs: { a: 1 } });
      const { id: sessionId } = await runner.session();
      await runner.post(CLAIM, { ...ADDER, sessionId });
      await runner.post(`/sessions/${sessionId}:close`);
      await advance(1);
      expect(await runner.get(`/skill-invocations/${id}`)).toMatchObject({
        status: 'pending',
        attempt: 1,
        maxAttempts: 3,
      });
      expect(await runner.tries(CLAIM, ADDER)).toBe('204');
    });

    it('execute a task whose type names the skill, once for each run', async () => {
      const { operator, runner, task } = await withSkill({ sideEffects: 'external_write' });
      await operator.post('/ext/task-types', { key: 'sum', execution: { skill: 'add', version: '1' } });
      const { run, sessionId } = await runner.begin(await task({ typeKey: 'sum' }));
      const call = { inputs: { a: 1 }, taskId: run.taskId, runId: run.id };
      expect(await runner.tries(INVOKE, { inputs: { a: 1 } })).toBe('403 skill_side_effect_not_authorized');
      const { id } = await runner.post(INVOKE, call);
      expect(await runner.tries(INVOKE, call)).toBe('409 execution_already_invoked');
      await runner.post(CLAIM, { ...ADDER, sessionId, invocationId: id });
      const result = { fencingToken: 1, output: { sum: 2 } };
      expect(await runner.tries(`/skill-invocations/${id}:complete`, result)).toBe(
        '409 stale_invocation_lease',
      );
      const { artifactId } = await runner.post(`/skill-invocations/${id}:complete`, { ...result, sessionId });
      expect(await runner.get(`/artifacts/${artifactId}`)).toMatchObject({
        type: 'skill_result',
        runId: run.id,
        content: { sum: 2 },
      });
    });

    it('spend an approval on one side effect', async () => {
      const { operator, runner } = await withSkill({ sideEffects: 'external_write' });
      const { principal } = await operator.get('/harness/context');
      const { id: approvalId } = await operator.post('/approvals', { assignedPrincipalId: principal.id });
      const invoke = () => runner.tries(INVOKE, { inputs: { a: 1 }, approvalId });
      expect(await invoke()).toBe('403 skill_side_effect_not_authorized');
      await operator.post(`/approvals/${approvalId}:approve`);
      expect([await invoke(), await invoke()]).toEqual(['201', '403 skill_side_effect_not_authorized']);
    });
  });
};
