import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ownSite } from '../../pitfalls/support/site.js';
import { cpa, startDaemon } from '../../support/cpa.js';
import { scratch } from '../../support/scratch.js';

test('the demo hands in two tasks against the pinned neighbours, and merges them', async () => {
  const { exitCode, stdout, stderr } = await cpa(scratch(), ['demo']);
  expect(exitCode, String(stderr)).toBe(0);
  expect(stdout).toContain('agent is scripted');
  expect(String(stdout).match(/Pinned +(money|libs\/tax) at [\da-f]{12}/g)).toHaveLength(6);
  expect(String(stdout).match(/Checks +passed/g)).toHaveLength(3);
  expect(String(stdout).match(/Merge TASK-\d+/g)).toHaveLength(2);
});

test('exec exits 1 for a failed run, and the same id goes on from it', async () => {
  const task = ownSite().task();
  const first = await task.exec('echo one > one.txt; exit 3');
  expect([first.exitCode, first.run.status]).toEqual([1, 'failed']);
  const second = await task.exec('echo two > two.txt');
  expect([second.exitCode, second.run.attempt]).toEqual([0, 2]);
  task.expectHandedIn(second, ['A one.txt', 'A two.txt']);
  expect(second.log).toContain('The agent is working');
  expect(second.log).not.toContain('\x1b');
});

test("exec in a new data folder does not take up another task's branch", async () => {
  const site = ownSite();
  site.forge.git('branch', 'task/TASK-000007', 'HEAD');
  const { stdout } = await site.cpa(['exec', 'Write', '--json', ...site.repoFlag()], {
    CONTROL_PLANE_COMMAND: 'echo new > new.txt',
  });
  expect(JSON.parse(String(stdout)).task.publicId).toBe('TASK-000008');
});

test('exec --json prints its object when no run can start', async () => {
  const site = ownSite();
  const { exitCode, stdout, stderr } = await site.cpa(['exec', 'Write', '--json', ...site.repoFlag()], {
    CONTROL_PLANE_AGENT_MIN_FREE_DISK: '900TB',
  });
  expect([exitCode, JSON.parse(String(stdout)).run]).toEqual([1, null]);
  expect(stderr).toMatch(/free/i);
});

test('a turn that meets a full disk fails as disk_full, which does not count against the task', async () => {
  const site = ownSite();
  const plugin = join(site.folder, 'plugin.mjs');
  writeFileSync(
    plugin,
    `import { writeFileSync } from 'node:fs';
    export default { apiVersion: 1, adapters: [{ name: 'full', run: async () => writeFileSync('/dev/full', 'x') }] };`,
  );
  const { run } = await site
    .task()
    .exec('', { CONTROL_PLANE_AGENT_PLUGINS: plugin, CONTROL_PLANE_AGENT_ADAPTER: 'full' });
  expect(run.failureReason).toMatch(/^disk_full: ENOSPC/);
});

test('a malformed address is refused in the error envelope', async () => {
  const site = ownSite();
  await site.up();
  for (const ref of ['%zz', 'x'.repeat(200)])
    await expect(site.api.get(`/v1/tasks/${ref}`)).rejects.toThrow(/: 4\d\d \{"error":\{"code":/);
});

test('with no repository the agent works in the current folder', async () => {
  const folder = scratch();
  const { exitCode, stdout } = await cpa(folder, ['exec', 'Write', '--adapter', 'command'], {
    CONTROL_PLANE_COMMAND: 'echo here > here.txt; echo Done',
  });
  expect([exitCode, readFileSync(join(folder, 'here.txt'), 'utf8')]).toEqual([0, 'here\n']);
  expect(stdout).toContain('Done');
});

test.each([
  [[], {}, 'CONTROL_PLANE_SERVER'],
  [['up', '--port', 'eighty'], {}, 'CONTROL_PLANE_AGENT_PORT'],
  [['up', '--adapter', 'nobody'], {}, 'claude-code'],
  [
    ['exec', 'x', '--adapter', 'echo'],
    { CONTROL_PLANE_AGENT_KEEP_WORKSPACES: 'maybe' },
    'CONTROL_PLANE_AGENT_KEEP_WORKSPACES',
  ],
  [['exec', 'x', '--adapter', 'echo', '--repo', 'nowhere'], {}, 'nowhere'],
  [
    ['run', '--server', 'http://127.0.0.1:1'],
    { CONTROL_PLANE_API_KEY: 'cp_some_key', CONTROL_PLANE_AGENT_CONFIG: 'env' },
    'No adapter is chosen',
  ],
  [['tsak'], {}, "unknown command 'tsak'"],
])('cpa %j exits 2 and names the cause', async (args, env, cause) => {
  const { exitCode, stderr } = await cpa(scratch(), args, env);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(cause)]);
  expect(stderr).not.toMatch(/\n\s+at /);
});

test('a runner whose Control Plane goes away is alive, not ready, and says why', async () => {
  const folder = scratch();
  const server = await startDaemon(folder, ['serve']);
  const runner = await startDaemon(folder, ['run', '--server', server.url, '--adapter', 'echo'], {
    CONTROL_PLANE_API_KEY: readFileSync(join(folder, 'data/server/runner.key'), 'utf8').trim(),
    CONTROL_PLANE_AGENT_POLL: '0.1',
  });
  const status = async (path: string) => (await fetch(runner.url + path)).status;
  await expect.poll(() => status('/health/ready')).toBe(200);
  expect((await server.stop()).exitCode).toBe(0);
  await expect.poll(() => status('/health/ready')).toBe(503);
  const { error }: any = await (await fetch(`${runner.url}/health/ready`)).json();
  expect(error.controlPlane.cause).toBeTruthy();
  expect(await status('/health/live')).toBe(200);
});

test('at the level debug, what a request logs names the request', async () => {
  const folder = scratch();
  const server = await startDaemon(folder, ['serve'], { CONTROL_PLANE_LOG_LEVEL: 'debug' });
  await cpa(folder, ['user', 'add', 'reviewer']);
  await expect.poll(server.log).toMatch(/"path":"\/api\/ext\/users".*"actor".*A key was issued/);
});
