import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { ownSite } from '../../pitfalls/support/site.js';
import { until } from '../../pitfalls/support/task.js';
import { probe, runsOf } from '../../runner/support.js';
import { DEFAULT_SANDBOX } from '../../support/core.js';

const recorded = (name: string) =>
  fileURLToPath(new URL(`../../fixtures/agent-streams/${name}.jsonl`, import.meta.url));

/** A site whose agent CLI is a shell script, for what no scripted model can make the real one do. */
function siteWithCli(adapter: string, script: string) {
  const site = ownSite();
  const binary = join(site.scripts, 'cli');
  const turnsOnly =
    'case " $* " in *" --print "*) read -r prompt ;; *" exec "* | *" run "*) cat > /dev/null ;; *) exit 0 ;; esac';
  writeFileSync(binary, `#!/bin/sh\n${turnsOnly}\n${script}\n`, { mode: 0o755 });
  Object.assign(site.env, DEFAULT_SANDBOX, {
    CONTROL_PLANE_AGENT_ADAPTER: adapter,
    CONTROL_PLANE_COMMAND: undefined,
    [`CONTROL_PLANE_${adapter.replace('-code', '').toUpperCase()}_BINARY`]: binary,
  });
  return site;
}

const prints = (text: string) => `cat <<'END'\n${text.trim()}\nEND`;
const codexFails = (message: string) => ({ type: 'turn.failed', error: { message } });
const claudeFails = (result: string) => ({ type: 'result', subtype: 'success', is_error: true, result });

test('a CLI that prints its result and does not exit has succeeded', async () => {
  const clis = { 'claude-code': 'claude', codex: 'codex', opencode: 'opencode' };
  const runs = Object.entries(clis).map(async ([adapter, name]) => {
    const stream = readFileSync(recorded(`${name}-success`), 'utf8');
    const task = siteWithCli(adapter, `echo hi > hello.txt\n${prints(stream)}\nexec sleep 600`).task();
    const attempt = await task.exec('');
    expect(attempt.run.failureReason, adapter).toBeNull();
    task.expectHandedIn(attempt, ['A hello.txt']);
    expect(attempt.run.output.usage.outputTokens).toBe(60);
  });
  await Promise.all(runs);
});

test.each([
  ['codex', codexFails('Your workspace is out of credits. Add credits to continue.'), 'quota'],
  ['codex', codexFails('Selected model is at capacity. Please try a different model.'), 'unavailable'],
  ['claude-code', claudeFails("There's an issue with the selected model (opus-9)."), 'misconfigured'],
])('%s saying %j pauses the adapter and uses up no attempt', async (adapter, event, kind) => {
  const site = siteWithCli(adapter, `${prints(JSON.stringify(event))}\nexit 1`);
  await site.up({
    CONTROL_PLANE_AGENT_PAUSE_SECONDS: '0.01',
    CONTROL_PLANE_AGENT_BACKOFF_SECONDS: '0.01',
    CONTROL_PLANE_AGENT_POLL: '0.05',
  });
  const task = site.task();
  await task.start('');
  const failed = async () => (await runsOf(site, task.id)).filter(({ status }) => status === 'failed');
  await until(async () => (await failed()).length > 3);
  for (const { output } of await failed()) {
    expect(output.code).toBe(`executor_${kind}`);
    expect(output.blocked).toBeUndefined();
  }
  expect(site.daemon.log()).toContain('The adapter is paused');
});

test('a paused adapter holds up no submitted branch', async () => {
  const site = siteWithCli(
    'codex',
    `${prints(JSON.stringify(codexFails('Your workspace is out of credits.')))}\nexit 1`,
  );
  await site.up({ CONTROL_PLANE_AGENT_PAUSE_SECONDS: '3600' });
  const [task, held] = [site.task(), site.task()];
  expect((await task.attempt('')).run.failureReason).toMatch(/^executor_quota/);
  await held.start('');
  writeFileSync(join(task.copy, 'by-hand.txt'), 'done\n');
  expect((await site.cpa(['task', 'submit', task.id])).exitCode).toBe(0);
  task.expectHandedIn(await task.finished(), ['A by-hand.txt']);
  expect(await runsOf(site, held.id)).toEqual([]);
});

test('the pause lasts until the reset time that the provider gives', async () => {
  const hour = (new Date().getUTCHours() + 3) % 24;
  const cap = claudeFails(
    `Spending cap reached resets ${hour % 12 || 12}:20${hour < 12 ? 'am' : 'pm'} (UTC)`,
  );
  const site = siteWithCli('claude-code', `${prints(JSON.stringify(cap))}\nexit 1`);
  await site.up();
  expect((await site.task().attempt('')).run.failureReason).toMatch(/^executor_quota: Spending cap/);
  const { status, text } = await probe(site, '/health/ready');
  expect(status).toBe(503);
  expect(text).toMatch(new RegExp(`paused until [\\d-]+T${String(hour).padStart(2, '0')}:20:00`));
});
