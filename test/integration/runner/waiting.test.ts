import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { launch } from '../../pitfalls/support/daemon.js';
import { ownSite, sharedSite } from '../../pitfalls/support/site.js';
import { until } from '../../pitfalls/support/task.js';
import { uniqueSleep } from '../../process/support.js';
import { runsOf } from '../../runner/support.js';

const TOOLS = new URL('../../skills/fixtures/tools.mjs', import.meta.url).pathname;

const site = sharedSite(({ env }) => Object.assign(env, { CONTROL_PLANE_SKILLS_LOCAL_PACKAGES: TOOLS }));

/** Runs `work` while the forge's folder is gone. */
async function withoutForge<Result>(path: string, work: () => Promise<Result>) {
  renameSync(path, `${path}.away`);
  try {
    return await work();
  } finally {
    renameSync(`${path}.away`, path);
  }
}

// The server refuses any other missing base when the task is added.
test('a base that does not exist blocks the task at once', async () => {
  const task = site.task(undefined, { customFields: { baseBranch: 'task/missing' } });
  const attempt = await task.attempt('true');
  expect(attempt.run).toMatchObject({ attempt: 1, output: { code: 'base_not_found', blocked: true } });
  expect(attempt.task.systemStatusCategory).toBe('blocked');
});

test('while a push is owed, a bare retry repeats the push and a comment starts a turn', async () => {
  await site.task().attempt('echo warm > warm.txt');
  const task = site.task();
  const retry = async (...flags: string[]) => {
    expect((await site.cpa(['task', 'retry', task.id, ...flags])).exitCode).toBe(0);
    return task.finished();
  };
  await withoutForge(site.forge.path, async () => {
    expect((await task.attempt('echo one > work.txt')).run.output.pushOwed).toBeTruthy();
    task.script('echo two >> work.txt');
    expect((await retry()).run.output.pushOwed).toBeTruthy();
    expect(task.prompt).toBeNull();
  });
  task.expectHandedIn(await retry('-m', 'Add a second line'), ['A work.txt']);
  expect(task.prompt).toContain('> Add a second line');
  expect(task.published('work.txt')).toBe('one\ntwo');
});

test('exec with a new description runs the agent though a push is owed', async () => {
  const own = ownSite();
  await own.task().exec('echo warm > warm.txt');
  const task = own.task();
  expect((await withoutForge(own.forge.path, () => task.exec('echo one > work.txt'))).exitCode).toBe(1);
  const attempt = await task.exec('echo two >> work.txt', {}, ['-d', 'Add a second line']);
  expect([attempt.exitCode, task.published('work.txt')]).toEqual([0, 'one\ntwo']);
});

test('a blocked task that is retried at once is started by a runner that did not block it', async () => {
  const own = ownSite();
  await own.up();
  const task = own.task();
  await task.start('pause; echo "Which one?" > "$CONTROL_PLANE_BLOCKED_FILE"');
  await task.paused();
  // This one keeps the first runner's only slot.
  const holder = own.task();
  await holder.start('pause');
  task.resume();
  await task.finished();
  await holder.paused();
  await task.start('echo done > done.txt');

  const keyFile = join(own.dataDir, 'server', 'runner.key');
  expect(existsSync(keyFile)).toBe(true);
  const second = launch(['run'], {
    ...own.env,
    CONTROL_PLANE_SERVER: await own.daemon.listening,
    CONTROL_PLANE_API_KEY: readFileSync(keyFile, 'utf8').trim(),
    CONTROL_PLANE_AGENT_REPO: `file://${own.forge.path}`,
  });
  onTestFinished(() => void second.stop('SIGKILL'));
  await until(async () => (await runsOf(own, task.id)).length === 2);
  expect((await task.finished()).run.status).toBe('succeeded');
});

test('a cancelled skill stops without waiting for its next heartbeat', async () => {
  const { sleep, alive } = uniqueSleep();
  const implementation = { protocol: 'local', entrypoint: 'tools:hang' };
  const contract = { inputs: {}, outputs: {}, timeoutSeconds: 600, implementation };
  await site.api.post('/ext/skills', { name: 'hang', version: '1', contract });
  const { id } = await site.api.post('/v1/skills/hang@1:invoke', { inputs: { command: sleep } });
  await until(() => alive() === 1);
  await site.api.post(`/v1/skill-invocations/${id}:cancel`);
  // The first heartbeat, whose refusal would stop it too, is 30 s away.
  await expect.poll(alive, { timeout: 15_000 }).toBe(0);
});
