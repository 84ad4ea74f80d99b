import { readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { pluginWith } from '../../adapter/support.js';
import { ownSite } from '../../pitfalls/support/site.js';
import { until } from '../../pitfalls/support/task.js';
import { commentsOf, runsOf, untilBlocked } from '../../runner/support.js';
import { startDaemon } from '../../support/cpa.js';
import { startScriptedModel } from '../../support/scripted-model.js';
import { deployment } from '../contract/support.js';

const REQUEST_USD = 0.0006;

/** Asks the model as often as the task's description says, and writes a line for each answer. */
const AGENT = `
  const { appendFileSync } = require('node:fs');
  const { TOOL_URL, TOOL_KEY } = process.env;
  const body = JSON.stringify({ model: 'claude-sonnet-4-5', tools: [{}] });
  (async () => {
    for (let left = Number(process.argv[1]); left > 0; left--) {
      const answer = await fetch(TOOL_URL + '/v1/messages', { method: 'POST', headers: { 'x-api-key': TOOL_KEY }, body });
      await answer.text();
      if (!answer.ok) process.exit(1);
      appendFileSync('work.txt', 'line\\n');
    }
  })();`;

async function meteredSite() {
  const [site, model] = [ownSite(), await startScriptedModel()];
  onTestFinished(() => model.stop());
  model.script(...Array(500).fill({ say: 'Yes.' }));
  Object.assign(site.env, {
    CONTROL_PLANE_AGENT_ADAPTER: 'mine',
    CONTROL_PLANE_COMMAND: undefined,
    TOOL_KEY: 'dummy-key',
    CONTROL_PLANE_AGENT_PLUGINS: pluginWith(`
      credentials: ['TOOL_KEY'],
      providers: [{ name: 'tool', keys: ['TOOL_KEY'], url: '${model.url}', urlVariable: 'TOOL_URL' }],
      async run({ exec, task }) {
        const args = ['-e', ${JSON.stringify(AGENT)}, task.description];
        if ((await exec({ command: process.execPath, args })).exitCode) throw new Error('Refused.');
      }`),
  });
  const task = async (...args: string[]) => {
    const { stdout, stderr } = await site.cpa(['task', ...args]);
    return stdout + stderr;
  };
  return { site, model, task };
}

test('a task stops at its cap over all its runs, and goes on when a person raises it', async () => {
  const { site, model, task } = await meteredSite();
  await site.up({ CONTROL_PLANE_BUDGET_TASK_USD: '0.001' });
  await task('add', 'Ask', '--id', 'T-1', '-d', '4', '--budget', '0.0015');
  await untilBlocked(site, 'T-1');
  expect(model.requests).toHaveLength(3);
  expect(site.forge.git('show', 'task/T-1:work.txt')).toBe('line\nline\nline');
  expect((await commentsOf(site, 'T-1')).at(-1)).toContain('cpa task retry T-1 --budget');
  expect(await task('show', 'T-1')).toMatch(/Cost +\$0\.0018 \(estimate\).*\nBudget +\$0\.0018 of \$0\.0015/);
  expect((await site.api.get('/ext/console/tasks/T-1')).budget).toMatchObject({
    spent: { usd: 0.0018, tokens: 360, estimated: true },
    caps: { usd: 0.0015, tokens: null },
  });

  expect(await task('retry', 'T-1', '--budget', '0.0018')).toContain('has spent $0.0018 already');
  expect(await task('retry', 'T-1', '--budget', 'plenty')).toContain('It must be an amount');
  await task('retry', 'T-1');
  await until(async () => (await runsOf(site, 'T-1'))[1]?.output?.code === 'budget_spent');
  await untilBlocked(site, 'T-1');
  expect(model.requests).toHaveLength(3);

  // The last answer passes the cap, and finished work is handed in.
  await task('retry', 'T-1', '--budget', '$0.004');
  await until(async () => (await runsOf(site, 'T-1'))[2]?.status === 'succeeded');
  expect(model.requests).toHaveLength(7);
});

test("a spent day stops every runner's turn, uses up no attempt, and holds the queue with its reason", async () => {
  const { site, model, task } = await meteredSite();
  await site.up({ CONTROL_PLANE_BUDGET_DAY_USD: (20 * REQUEST_USD).toFixed(4) });
  await startDaemon(site.folder, ['run'], {
    ...site.env,
    CONTROL_PLANE_SERVER: await site.daemon.listening,
    CONTROL_PLANE_API_KEY: readFileSync(`${site.dataDir}/server/runner.key`, 'utf8').trim(),
    CONTROL_PLANE_DATA_DIR: `${site.folder}/second`,
    CONTROL_PLANE_AGENT_REPO: `file://${site.forge.path}`,
  });
  const add = (publicId: string) =>
    site.api.post('/ext/tasks', { publicId, title: 'Ask', description: '30' });
  await Promise.all([add('T-1'), add('T-2')]);
  const runs = () => site.api.list('/v1/runs');
  await until(async () => (await runs()).filter(({ status }) => status === 'failed').length === 2);
  await add('T-3');

  expect(new Set((await runs()).map(({ sessionId }) => sessionId)).size).toBe(2);
  for (const { output } of await runs())
    expect([output.code, output.blocked]).toEqual(['day_budget_spent', undefined]);
  expect([20, 21]).toContain(model.requests.length);
  expect((await site.api.get('/ext/console/overview')).budget.spentUsd).toBeCloseTo(
    model.requests.length * REQUEST_USD,
    6,
  );
  expect(await task('show', 'T-3')).toMatch(/State +queued[^]*Waits +The day's budget is spent/);
  expect(await runs()).toHaveLength(2);

  await site.daemon.stop('SIGTERM');
  await site.up({ CONTROL_PLANE_BUDGET_DAY_USD: '1' });
  await until(async () => (await runs()).filter(({ status }) => status === 'succeeded').length === 3);
});

test("with a server that has no budgets, the runner holds a task's cap and its own day", async () => {
  const { envMode, start, assign, settled, operator, runsOf: runs } = await deployment();
  const env = { ...envMode, CONTROL_PLANE_BUDGET_DAY_USD: '10', CONTROL_PLANE_BUDGET_TASK_USD: '3' };
  const runner = await start(env);
  const costly = assign({ customFields: { usage: { costUsd: 6 }, shell: 'sleep 600' } });
  expect((await settled(costly)).output).toMatchObject({ code: 'budget_spent', blocked: true });

  await operator('retry', costly.publicId, '--budget', '50');
  expect((await settled(costly, 2)).output.code).toBe('day_budget_spent');
  expect(await operator('show', costly.publicId)).toMatch(/Budget +\$12\.00 of \$50\.00/);

  await runner.stop();
  const { url } = await start(env);
  await expect
    .poll(async () => (await fetch(`${url}/health/ready`)).text())
    .toContain("The day's budget is spent: $12.00 of $10.00");
  expect(runs(costly)).toHaveLength(2);
});
