import { expect, test } from 'vitest';
import { sharedSite } from '../../pitfalls/support/site.js';
import { commentsOf } from '../support.js';

const site = sharedSite(({ env }) => Object.assign(env, { CONTROL_PLANE_AGENT_CHECKS: 'on' }));
const declare = (yaml: string) => site.forge.commit({ '.agents/runner.yaml': `version: 1\n${yaml}\n` });

test('setup runs before the turn, and what a check writes is not committed', async () => {
  const revision = declare(
    'setup: mkdir -p build && echo ready > build/state\nchecks: [{name: unit, run: "echo junk > junk.txt; echo junk >> README.md"}]',
  );
  const task = site.task();
  const attempt = await task.attempt('cp build/state seen.txt');
  task.expectHandedIn(attempt, ['A seen.txt']);
  expect(attempt.commit.checks).toMatchObject({
    status: 'passed',
    revision,
    fixAttempted: false,
    results: [{ name: 'unit', exitCode: 0 }],
  });
  const actions = await site.api.list(`/v1/runs/${attempt.run.id}/actions`);
  expect(actions.filter(({ action }) => action.endsWith('.run'))).toMatchObject([
    { action: 'setup.run', status: 'completed' },
    { action: 'checks.run', status: 'completed', metadata: { check: 'unit' } },
  ]);
});

test('a failed check earns one turn, with its output in the prompt', async () => {
  declare('checks: [{name: unit, run: "test -e fixed.txt || { echo wants-$((6*7)); exit 3; }"}]');
  const task = site.task();
  const attempt = await task.attempt(
    'if test -e first.txt; then echo x > fixed.txt; else echo x > first.txt; fi',
  );
  expect(task.prompt).toContain('wants-42');
  expect(attempt.run.output.checks).toMatchObject({
    status: 'passed',
    fixAttempted: true,
    firstResults: [{ status: 'failed', exitCode: 3 }],
  });
});

test('work that stays red is published and marked, even if the agent edits the checks away', async () => {
  declare('checks: [{name: unit, run: exit 1}]');
  const task = site.task();
  const attempt = await task.attempt('echo "version: 1" > .agents/runner.yaml');
  task.expectHandedIn(attempt, ['M .agents/runner.yaml']);
  expect(attempt.commit.checks.status).toBe('failed');
  expect(await commentsOf(site, task.id)).toEqual([expect.stringContaining('FAILED checks')]);
  expect((await site.cpa(['task', 'show', task.id])).stdout).toContain('FAILED');
});

test.each([
  ['setup_failed', 'setup: "echo error: no compiler; exit 4"', 'exited with 4. error: no compiler'],
  ['runner_config_invalid', 'checks: [{name: a, run: b, timeout: 1}]', '$.checks[0].timeout'],
  ['test_services_not_offered', 'services: {db: {template: postgres}}', 'db'],
])('%s blocks the task before the agent runs', async (code, yaml, cause) => {
  declare(yaml);
  const task = site.task();
  const attempt = await task.attempt('true');
  expect(attempt.run).toMatchObject({
    failureReason: code,
    output: { reason: expect.stringContaining(cause) },
  });
  expect([attempt.task.systemStatusCategory, task.prompt]).toEqual(['blocked', null]);
});
