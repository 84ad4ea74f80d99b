import { expect, test } from 'vitest';
import { ownSite, sharedSite } from '../../pitfalls/support/site.js';
import { type Task, until } from '../../pitfalls/support/task.js';
import { runsOf } from '../../runner/support.js';
import { git } from '../../support/repositories.js';

const FAKE_TOKEN = `ghp_${'a1B2c3'.repeat(6)}`;

const site = sharedSite();
const command = (...args: string[]) => site.cpa(['task', ...args]);
const show = async ({ id }: Task) => (await command('show', id)).stdout;
const statusOf = async ({ id }: Task) => (await site.api.get(`/v1/tasks/${id}`)).status;
const reviewOf = async ({ id }: Task) => {
  const task = await site.api.get(`/v1/tasks/${id}`);
  return (await site.api.list(`/v1/approvals?taskId=${task.id}&status=pending`))[0].id;
};
const commentsOf = async ({ id }: Task) =>
  (await site.api.list(`/v1/tasks/${id}/comments`)).map(({ author, body }) => [author.displayName, body]);

test('an agent that changes nothing waits for a person, who answers as often as needed and can close it', async () => {
  const task = site.task();
  const { run } = await task.attempt('echo "Which currency?"');
  expect(run.status).toBe('succeeded');
  expect(await show(task)).toMatch(/State +review[^]*task retry T-1 -m[^]*Which currency\?/);

  expect((await command('retry', task.id, '-m', 'Euros')).exitCode).toBe(0);
  await task.finished();
  for (const answer of ['Net', 'Rounded', 'To the cent']) {
    await site.api.post(`/v1/approvals/${await reviewOf(task)}:reject`, { comment: answer });
    await task.finished();
  }
  expect(task.prompt).toMatch(/> Euros[^]*> Net[^]*> Rounded[^]*> To the cent/);
  expect((await command('approve', task.id)).stdout).toContain('done');
  expect([await statusOf(task), task.tip]).toEqual(['done', null]);
});

test('each decision is stored under its author and reaches the prompt whole, and a blank one is refused', async () => {
  const task = site.task();
  const [long, short] = [`Begin ${'mend this '.repeat(290)}end.`, 'And the docs.'];
  await task.attempt('echo line >> work.txt');
  await expect(
    site.api.post(`/v1/approvals/${await reviewOf(task)}:reject`, { comment: ' \n ' }),
  ).rejects.toThrow(/422.*blank/);
  for (const comment of [long, short]) {
    await command('reject', task.id, '-m', comment);
    await task.finished();
    expect(task.prompt).toContain(long);
    expect(task.prompt).not.toContain('truncated');
  }
  expect(task.prompt).toContain(short);
  await command('approve', task.id, '-m', 'Well done');
  await until(async () => (await statusOf(task)) === 'done');
  expect(await commentsOf(task)).toEqual([long, short, 'Well done'].map((body) => ['Operator', body]));
});

test('while a merge waits, a bare retry repeats the merge and a comment starts a turn', async () => {
  const task = site.task();
  await task.attempt('echo one > held.txt');
  const allow = site.forgeHook('echo "main is protected" >&2; exit 1');
  const retry = (body = {}) => site.api.post(`/ext/tasks/${task.id}:retry`, body);
  const blocked = () => until(async () => (await statusOf(task)) === 'blocked');
  await site.api.post(`/v1/approvals/${await reviewOf(task)}:approve`, { comment: 'Fine' });
  await blocked();
  await retry();
  await blocked();
  expect(await runsOf(site, task.id)).toHaveLength(1);

  allow();
  task.script('echo two >> held.txt');
  await retry({ comment: 'Add a second line' });
  await task.finished();
  expect(task.prompt).toContain('> Add a second line');
  expect(task.published('held.txt')).toBe('one\ntwo');
});

const CHECK = `version: 1\nchecks: [{name: unit, run: "seq 3000; echo wanted $((6*7)) >&2; exit 1"}]\n`;

test('checks run by default, and a failed one keeps the redacted end of its output', async () => {
  git(site.forge.checkout, 'pull', '-q', '--ff-only', 'origin', 'main');
  site.forge.commit({
    '.agents/runner.yaml': CHECK.replace(
      '3000',
      `3000; printf ${FAKE_TOKEN.slice(0, 9)}; echo ${FAKE_TOKEN.slice(9)}`,
    ),
  });
  const task = site.task();
  const { commit } = await task.attempt('echo a > a.txt');
  const [{ output }] = commit.checks.results;
  expect(output).toContain('wanted 42');
  expect(output).toMatch(/3000\n(.*\n)?<redacted/);
  expect(output.length).toBeLessThanOrEqual(4000);
  expect(await show(task)).toMatch(/Output of the check unit[^]*wanted 42/);

  const idle = site.task();
  await idle.attempt('true');
  expect(await show(idle)).toMatch(/State +review[^]*FAILED[^]*wanted 42/);
});

test('exec exits 0 on a question, runs checks by default, and says when they were not run', async () => {
  const own = ownSite();
  own.forge.commit({ '.agents/runner.yaml': CHECK });
  const asked = await own.task().exec('echo "Which currency?"');
  expect([asked.exitCode, asked.run.output.checks.status]).toEqual([0, 'failed']);

  const unchecked = await own.task().exec('echo a > a.txt', { CONTROL_PLANE_AGENT_CHECKS: 'off' });
  expect(unchecked.commit.checks.status).toBe('not_run');
  expect(unchecked.report).toContain('checks (unit) were not run');
});
