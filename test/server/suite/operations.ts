import { describe, expect, it } from 'vitest';
import { ServerMetrics } from '../../../src/modules/server/metrics/server-metrics.js';
import { Retention } from '../../../src/modules/server/upkeep/retention.js';
import type { Harness, Start } from './harness.js';

const DAY = 24 * 3600;

async function figures({ server }: Harness, name: string) {
  const metrics = (await Promise.all(server.app.get(ServerMetrics).sources.map((read) => read()))).flat();
  const { values } = metrics.find((metric) => metric.name === name)!;
  return Object.fromEntries(values.map(({ labels, value }) => [Object.values(labels).join(' '), value]));
}

export const operations = (start: Start) =>
  describe('operations', () => {
    it('give the tasks by state, the longest waits, the spend and the requests', async () => {
      const harness = await start();
      const { operator, runner, task, handIn, advance } = harness;
      await task({ startDate: '2999-01-01T00:00:00Z' });
      await handIn(await task());
      await operator.post(`/ext/tasks/${(await task()).id}:cancel`);
      const reviewed = await handIn(await task({ typeKey: 'coding-task' }));
      await operator.post('/ext/tasks', { title: 'Later', after: [reviewed.task.publicId] });
      await advance(5 * 3600);
      await task();
      await advance(3600);
      const { run } = await runner.begin(await task());
      await runner.send('PUT', `/ext/runs/${run.id}/usage`, { usage: { costUsd: 1.25 } });

      expect(await figures(harness, 'cpa_tasks')).toEqual({
        queued: 3,
        running: 1,
        review: 1,
        verifying: 0,
        blocked: 0,
        done: 1,
        cancelled: 1,
      });
      const waits = Object.entries(await figures(harness, 'cpa_task_oldest_wait_seconds'));
      expect(
        Object.fromEntries(waits.map(([state, seconds]) => [state, Math.round(seconds / 3600)])),
      ).toEqual({ queued: 1, review: 6, verifying: 0, blocked: 0 });
      expect(await figures(harness, 'cpa_spend_usd')).toEqual({ '': 1.25 });
      expect(await figures(harness, 'cpa_budget_day_usd')).toEqual({});
      expect(await figures(harness, 'cpa_sessions')).toEqual({ '': 1 });
      expect(await figures(harness, 'cpa_http_requests_total')).toMatchObject({
        'POST /api/v1/tasks/:ref:claim 200': 3,
      });
    });

    it('purge the traces of a task that has long been finished, and nothing of an open one', async () => {
      const { server, operator, runner, task, publish, advance } = await start();
      const work = async (body = {}) => {
        const created = await task(body);
        const { run } = await runner.begin(created);
        await runner.post(`/runs/${run.id}/actions`, { action: 'tool.call' });
        await runner.post(`/runs/${run.id}/checkpoints`, {
          kind: 'execution.workspace',
          data: { saved: 'ref' },
        });
        await runner.post(`/ext/runs/${run.id}/conversation`, {
          entries: [{ kind: 'assistant', text: 'Hello' }],
        });
        await runner.post('/artifacts', { type: 'transcript', name: 't', runId: run.id, content: { a: 1 } });
        await publish(created, run.id);
        await runner.post(`/runs/${run.id}:succeed`);
        return run;
      };
      const kept = async ({ id, taskId }) => {
        const artifacts = await operator.items(`/artifacts?runId=${id}`);
        return {
          traces: [
            await operator.items(`/runs/${id}/actions`),
            await operator.items(`/ext/runs/${id}/conversation`),
            artifacts.filter(({ content }) => content),
          ].map(({ length }) => length),
          events: (await operator.items(`/events?entityId=${id}`)).length > 0,
          record: [
            artifacts,
            await operator.items(`/runs/${id}/checkpoints`),
            await operator.items(`/runs?taskId=${taskId}`),
          ].map(({ length }) => length),
        };
      };
      const purge = async (days: number) => {
        await advance(days * DAY);
        await server.app.get(Retention).sweep();
      };
      const whole = { traces: [1, 1, 1], events: true, record: [2, 1, 1] };
      const purged = { ...whole, traces: [0, 0, 0], events: false };
      const [done, reopened, open] = [
        await work(),
        await work({ typeKey: 'coding-task' }),
        await work({ typeKey: 'coding-task' }),
      ];
      await operator.post(`/ext/tasks/${reopened.taskId}:cancel`);
      await purge(89);
      expect(await kept(done)).toEqual(whole);
      await operator.post(`/ext/tasks/${reopened.taskId}:retry`);
      await purge(200);
      expect([await kept(done), await kept(reopened), await kept(open)]).toEqual([purged, whole, whole]);
      await operator.post(`/ext/tasks/${open.taskId}:cancel`);
      await purge(89);
      expect((await kept(open)).traces).toEqual(whole.traces);
      await purge(2);
      expect(await kept(open)).toEqual(purged);
    });
  });
