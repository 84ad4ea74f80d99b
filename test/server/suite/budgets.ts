import { describe, expect, it } from 'vitest';
import type { Start } from './harness.js';

export function budgets(start: Start) {
  const withDayCap = async () => {
    const first = await start();
    await first.server.close();
    return start({ env: { ...first.env, CONTROL_PLANE_BUDGET_DAY_USD: '10' } });
  };

  describe('budgets', () => {
    it("count a run's cost once, however often and whichever way it is told", async () => {
      const { operator, runner, task } = await start();
      const own = await task({ customFields: { budgetUsd: '7' } });
      const { run } = await runner.begin(own);
      const tell = (costUsd: unknown) =>
        runner.send('PUT', `/ext/runs/${run.id}/usage`, { usage: { costUsd } });
      expect((await tell(-5)).body.day.spentUsd).toBe(0);
      expect((await tell(1)).body.day).toMatchObject({ spentUsd: 1, capUsd: null });
      await runner.post(`/runs/${run.id}/checkpoints`, { kind: 'usage', data: { costUsd: 2 } });
      await runner.post(`/runs/${run.id}:fail`, { output: { usage: { costUsd: 2.5, inputTokens: 9 } } });

      expect(await operator.get(`/ext/tasks/${own.publicId}/budget`)).toMatchObject({
        spent: { usd: 2.5, tokens: 9, estimated: false },
        caps: { usd: 7, tokens: null },
        day: { spentUsd: 2.5 },
      });
      const unreadable = { title: 'A task', customFields: { budgetUsd: 'five' } };
      expect(await operator.tries('/tasks', unreadable)).toBe('422 custom_fields_invalid');
    });

    it('hold what needs a model while the day is spent, and let it go at midnight', async () => {
      const { operator, runner, task, offered, advance } = await withDayCap();
      const implementation = { protocol: 'local', entrypoint: 'sums:add' };
      const contract = { inputs: { type: 'object' }, outputs: { type: 'object' }, implementation };
      await operator.post('/ext/skills', { name: 'add', version: '1', contract });
      await operator.post('/ext/task-types', { key: 'sum', execution: { skill: 'add', version: '1' } });
      const { run, claim, sessionId } = await runner.begin(await task({ title: 'Owes a push' }));
      const output = { usage: { costUsd: 10 }, pushOwed: { commit: 'a', since: run.startedAt } };
      await runner.post(`/runs/${run.id}:succeed`, { output, completeTask: false });
      await runner.post(`/claims/${claim.id}:release`);
      const waiting = await task({ title: 'Waits' });
      await task({ title: 'A skill', typeKey: 'sum' });

      expect(await offered()).toEqual(['Owes a push', 'A skill']);
      expect(await runner.tries(`/tasks/${waiting.id}:claim`, { sessionId })).toBe('409 day_budget_spent');
      await operator.post(`/ext/tasks/${(await task({ title: 'By hand' })).id}:submit`);
      expect(await offered()).toContain('By hand');
      await advance(86_400);
      expect(await offered()).toContain('Waits');
    });
  });
}
