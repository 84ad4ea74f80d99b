import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ownSite } from '../../pitfalls/support/site.js';
import { until } from '../../pitfalls/support/task.js';
import { runsOf } from '../../runner/support.js';
import { DEFAULT_SANDBOX } from '../../support/core.js';
import { startScriptedModel } from '../../support/scripted-model.js';
import { AGENT_CLIS, type AgentName } from '../../support/agent-clis.js';

const FAKE_TOKEN_PARTS = ['ghp_', 'a1B2c3'.repeat(6)];

/** The real CLI has printed a token, and is held in its second tool call. */
async function held(adapter: AgentName, ...steps: object[]) {
  const [site, model] = [ownSite(), await startScriptedModel()];
  onTestFinished(() => model.stop());
  Object.assign(site.env, DEFAULT_SANDBOX, AGENT_CLIS[adapter](model.url, join(site.folder, 'home')), {
    CONTROL_PLANE_AGENT_ADAPTER: adapter,
    CONTROL_PLANE_COMMAND: undefined,
  });
  model.script(
    { shell: `printf 'found %s%s' ${FAKE_TOKEN_PARTS.join(' ')}` },
    { shell: 'touch started.log; until [ -e go.log ]; do sleep 0.05; done' },
    ...(steps as any),
  );
  await site.up();
  const task = site.task();
  await task.start('');
  await until(() => existsSync(join(task.copy, 'started.log')));
  const [run] = await runsOf(site, task.id);
  const conversation = async () => (await site.api.get(`/ext/runs/${run.id}/conversation`)).items;
  return { site, model, task, run, conversation, letGo: () => writeFileSync(join(task.copy, 'go.log'), '') };
}

const turnsIn = ({ artifacts }: any) => artifacts.filter(({ type }) => type === 'transcript').length;

test('Claude Code takes a comment and a directive in the turn that is running, which can be read meanwhile', async () => {
  const { site, model, task, run, conversation, letGo } = await held(
    'claude-code',
    { write: 'tabs.txt', content: 'tabs\n' },
    { say: 'Done, with tabs.' },
  );
  const result = await until(async () => (await conversation()).find(({ kind }) => kind === 'tool_result'));
  expect(result.output).toMatch(/^found <redacted/);
  expect((await site.cpa(['task', 'logs', task.id])).stdout).toMatch(/result +found <redacted/);

  await site.api.post(`/v1/runs/${run.id}/control-messages`, {
    operation: 'steer',
    directive: 'Keep it short',
    causalPosition: 'now',
    expectedRunVersion: run.version,
  });
  const sent = await site.cpa(['task', 'comment', task.id, '-m', '/clear Use tabs']);
  expect(sent.stdout).toContain('at its next step');
  letGo();
  const attempt = await task.finished();

  task.expectHandedIn(attempt, ['A tabs.txt']);
  expect([turnsIn(attempt), model.requests.length]).toEqual([1, 4]);
  expect(model.requests[2].text).toMatch(/Keep it short[^]*\/clear Use tabs/);
  expect((await site.api.get(`/v1/runs/${run.id}/control-messages`)).items).toMatchObject([
    { status: 'applied' },
  ]);
  expect((await site.api.get(`/ext/tasks/${task.id}/deliveries`)).items).toHaveLength(2);
  const { entries } = attempt.artifacts.find(({ type }) => type === 'transcript').content;
  expect(await conversation()).toEqual(entries);
  expect(entries.filter(({ kind }) => kind === 'user').map(({ text }) => text)).toEqual([
    'Keep it short',
    '/clear Use tabs',
  ]);
  const logs = String((await site.cpa(['task', 'logs', task.id])).stdout);
  expect(logs.match(/Done, with tabs\./g)).toHaveLength(1);
});

test.each(['codex', 'acp'] as const)('%s gets a comment in one more turn of its session', async (adapter) => {
  const { site, model, task, letGo } = await held(
    adapter,
    { say: 'Done with spaces.' },
    { shell: 'echo tabs > tabs.txt' },
    { say: 'Done with tabs.' },
  );
  await site.api.post(`/v1/tasks/${task.id}/comments`, { body: 'Use tabs' });
  letGo();
  const attempt = await task.finished();
  task.expectHandedIn(attempt, ['A tabs.txt']);
  expect(turnsIn(attempt)).toBe(2);
  expect(model.requests[3].text).toMatch(/Done with spaces[^]*> Use tabs/);
  expect(attempt.report).toContain('Done with tabs.');
});
