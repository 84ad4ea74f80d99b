import { expect, test } from 'vitest';
import { pluginWith } from '../../adapter/support.js';
import { ownSite } from '../../pitfalls/support/site.js';
import { until } from '../../pitfalls/support/task.js';
import { runsOf } from '../../runner/support.js';

const spends = (scripts: string) => `async run({ trace, exec, task }) {
  trace.usage({ costUsd: 7.5, inputTokens: 1000 });
  await exec({ command: 'sh', args: ['${scripts}/' + task.publicId + '.sh'] }) }`;

test('a run that is cancelled, is ended by the server or is drained keeps its cost, for the task and the day', async () => {
  const site = ownSite();
  Object.assign(site.env, {
    CONTROL_PLANE_AGENT_PLUGINS: pluginWith(spends(site.scripts)),
    CONTROL_PLANE_AGENT_ADAPTER: 'mine',
    CONTROL_PLANE_COMMAND: undefined,
  });
  await site.up({ CONTROL_PLANE_AGENT_DRAIN_SECONDS: '0' });
  const started = async () => {
    const task = site.task();
    await task.start('pause');
    await task.paused();
    return task;
  };
  const costOf = async (id: string) => (await runsOf(site, id))[0].output?.usage?.costUsd;

  const cancelled = await started();
  await cancelled.cancel();
  expect((await cancelled.finished()).run).toMatchObject({
    status: 'cancelled',
    output: { usage: { costUsd: 7.5 } },
  });
  expect((await site.cpa(['task', 'show', cancelled.id])).stdout).toContain('$7.50');

  const ended = await started();
  const [{ id }] = await runsOf(site, ended.id);
  await site.api.post(`/v1/runs/${id}:cancel`);
  await until(async () => (await costOf(ended.id)) === 7.5);

  const drained = await started();
  await site.daemon.stop('SIGTERM');
  drained.script('true');
  await site.up();
  expect((await runsOf(site, drained.id))[0]).toMatchObject({
    failureReason: 'drained',
    output: { usage: { costUsd: 7.5 } },
  });
  await until(async () => (await runsOf(site, drained.id))[1]?.status === 'succeeded');
  const days = await site.api.get('/ext/console/days');
  expect(days.reduce((sum: number, { costUsd }: any) => sum + costUsd, 0)).toBe(30);
});
