import { randomUUID } from 'node:crypto';
import { describe, expect, it } from 'vitest';
import { Retention } from '../../../src/modules/server/upkeep/retention.js';
import { type Start, twinOf } from './harness.js';

/** People talk to one server, and the runner to the other. */
async function startApart(start: Start) {
  const runners = await start();
  const people = await twinOf(runners, start);
  return {
    ...runners,
    operator: people.operator,
    task: people.task,
    read: people.read,
    async advance(...passing: Parameters<typeof runners.advance>) {
      for (const { advance } of new Set([runners, people])) await advance(...passing);
    },
  };
}

export const steering = (start: Start) =>
  describe('steering', () => {
    it('queues a task again when its run succeeds without what a person has said', async () => {
      const { operator, runner, task, advance, handIn } = await startApart(start);
      const coding = await task({ typeKey: 'coding-task' });
      const { run } = await runner.begin(coding);
      await advance(1);
      await operator.post(`/tasks/${coding.id}/comments`, { body: 'Wait' });
      expect(await runner.post(`/runs/${run.id}:succeed`)).toMatchObject({
        run: { status: 'succeeded' },
        task: { status: 'todo', activeClaimId: null, verification: null },
      });

      await advance(1);
      const second = (await runner.begin(coding)).run;
      const directive = {
        operation: 'steer',
        directive: 'Left',
        causalPosition: 'now',
        expectedRunVersion: 1,
      };
      await operator.send('POST', `/runs/${second.id}/control-messages`, directive, {
        'idempotency-key': randomUUID(),
      });
      expect((await runner.post(`/runs/${second.id}:succeed`)).task.status).toBe('todo');
      expect((await handIn(coding)).task.verification.status).toBe('waiting_human');
    });

    it("completes a task whose comments were delivered, or are an agent's", async () => {
      const { operator, runner, task, advance } = await startApart(start);
      const { id } = await task();
      const { run } = await runner.begin({ id });
      await advance(1);
      const comment = await operator.post(`/tasks/${id}/comments`, { body: 'Use tabs' });
      await runner.post(`/tasks/${id}/comments`, { body: 'Halfway' });
      await runner.post(`/runs/${run.id}/checkpoints`, {
        kind: 'runner.delivered',
        data: { ids: [comment.id, 7] },
      });
      expect(await operator.items(`/ext/tasks/${id}/deliveries`)).toMatchObject([
        { id: comment.id, runId: run.id },
      ]);
      expect((await runner.post(`/runs/${run.id}:succeed`)).task.status).toBe('done');
    });

    it("keeps a run's conversation in order, from its holder alone, within a size and for a time", async () => {
      const { server, operator, runner, exec, task, advance } = await startApart(start);
      const { run } = await runner.begin(await task());
      const at = `/ext/runs/${run.id}/conversation`;
      const said = (text: string) => ({ entries: [{ kind: 'assistant', text }] });
      await runner.post(at, said('one'));
      const { after } = await operator.get(at);
      await runner.post(at, said('two'));
      expect(await operator.get(`${at}?after=${after}`)).toMatchObject({
        items: [{ text: 'two' }],
        more: false,
      });
      expect(await exec.tries(at, said('three'))).toBe('403 run_holder_mismatch');

      for (let count = 0; count < 8; count++) await runner.post(at, said('x'.repeat(1_000_000)));
      expect(await runner.tries(at, said('x'.repeat(1_000_000)))).toBe('409 budget_exceeded');
      await runner.post(`/runs/${run.id}:succeed`);
      expect(await runner.tries(at, said('late'))).toBe('409 run_not_active');
      await advance(91 * 86_400, { sweep: false });
      await server.app.get(Retention).sweep();
      expect(await operator.items(at)).toEqual([]);
    });

    it('keeps the base of work that is under review', async () => {
      const { operator, task, handIn, read } = await startApart(start);
      const coding = await task({ typeKey: 'coding-task' });
      await handIn(coding);
      const at = `/ext/tasks/${coding.id}:edit`;
      expect(await operator.tries(at, { fields: { baseBranch: 'next' } })).toBe('409 verification_pending');
      await operator.post(at, { fields: { team: 'billing' } });
      expect((await read(coding)).customFields).toEqual({ team: 'billing' });
    });

    it('queues a submitted task for a run with no turn, until a person says more', async () => {
      const { operator, task, handIn, advance, offered } = await startApart(start);
      const coding = await task({ typeKey: 'coding-task' });
      const needsAgent = async () => (await operator.get(`/ext/tasks/${coding.id}/standing`)).needsAgent;
      await handIn(coding);
      await advance(1);
      await operator.post(`/ext/tasks/${coding.id}:submit`, { comment: 'I mended it' });
      expect(await operator.items('/approvals?status=pending')).toEqual([]);
      expect([await offered(), await needsAgent()]).toEqual([['A task'], false]);
      await advance(1);
      await operator.post(`/tasks/${coding.id}/comments`, { body: 'And the docs' });
      expect(await needsAgent()).toBe(true);
    });

    it('edits the text of a running task, and tells its agent', async () => {
      const { operator, runner, task } = await startApart(start);
      const { id, version } = await task();
      await runner.begin({ id });
      const at = `/ext/tasks/${id}:edit`;
      expect(await operator.tries(at, { title: 'New', expectedVersion: version })).toBe(
        '409 version_conflict',
      );
      expect(await operator.tries(at, { assigneeId: null })).toBe('409 task_claimed');
      await operator.post(at, { priority: 'low' });
      expect(await operator.post(at, { description: 'In euros' })).toMatchObject({
        priority: 'low',
        status: 'in_progress',
      });
      expect(await operator.items(`/tasks/${id}/comments`)).toMatchObject([
        { body: expect.stringContaining('In euros') },
      ]);
    });
  });
