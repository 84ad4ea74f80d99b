import { once } from 'node:events';
import { openSync, readFileSync, truncateSync } from 'node:fs';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { pluginWith } from '../../adapter/support.js';
import { cleanEnvironment } from '../../support/core.js';
import { cpa, MAIN, startDaemon } from '../../support/cpa.js';
import { writeDescription } from '../../support/descriptions.js';
import { createForge, writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { freePort } from '../../support/tools.js';

async function probe(url: string, name: string) {
  const response = await fetch(`${url}/health/${name}`);
  return { status: response.status, checks: ((await response.json()) as any).details };
}

/** The variable that has Node run `source` before the command. */
function preloading(folder: string, source: string) {
  writeFiles(folder, { 'preload.cjs': source });
  return { NODE_OPTIONS: `--require=${join(folder, 'preload.cjs')}` };
}

it('drops log lines while they cannot be written, and says so afterwards', async () => {
  const folder = scratch();
  const log = join(folder, 'log');
  const url = `http://127.0.0.1:${await freePort()}`;
  // A log at the limit of a file's size fails as one on a full disk does, and can be given room again.
  const limit = 64 * 1024 * 1024;
  writeFiles(folder, { log: '' });
  truncateSync(log, limit);
  const daemon = execa('prlimit', [`--fsize=${limit}`, process.execPath, MAIN, 'up', '--adapter', 'echo'], {
    cwd: folder,
    env: cleanEnvironment(folder, {
      // A full disk sends no signal.
      ...preloading(folder, "process.on('SIGXFSZ', () => undefined)"),
      CONTROL_PLANE_AGENT_PORT: new URL(url).port,
    }),
    extendEnv: false,
    stdio: ['ignore', openSync('/dev/full', 'w') as 1, openSync(log, 'a') as 2],
    reject: false,
  });
  onTestFinished(async () => void (daemon.kill('SIGKILL'), await daemon));
  await expect.poll(async () => (await probe(url, 'ready')).status).toBe(200);
  await cpa(folder, ['task', 'add', 'Work', '--id', 'T-1']);
  expect((await cpa(folder, ['task', 'logs', '-f', 'T-1'])).exitCode).toBe(0);

  truncateSync(log, 0);
  daemon.kill();
  expect((await daemon).exitCode).toBe(0);
  const lines = readFileSync(log, 'utf8').trim().split('\n');
  expect(JSON.parse(lines[0])).toMatchObject({ msg: 'Log lines could not be written' });
});

it("saves the work and exits with 1 after an error of the daemon's own", async () => {
  const folder = scratch();
  const forge = createForge(folder);
  const daemon = await startDaemon(folder, ['up', '--repo', forge.path, '--adapter', 'command'], {
    ...preloading(folder, "process.on('SIGUSR2', () => void Promise.reject(new Error('A defect')))"),
    CONTROL_PLANE_COMMAND: 'echo half > work.txt; sleep 600',
  });
  await cpa(folder, ['task', 'add', 'Work', '--id', 'T-1']);
  await expect
    .poll(() => readFileSync(join(folder, 'data/worktrees/T-1/service/work.txt'), 'utf8'))
    .toBe('half\n');
  const { exitCode, stderr } = await daemon.stop('SIGUSR2');
  expect(stderr).toMatch(/A defect.*Stopping after an internal error/);
  expect([exitCode, forge.git('show', 'task/T-1:work.txt')]).toEqual([1, 'half']);
});

it("lives through a plugin's error outside any turn, and not through its own", async () => {
  const folder = scratch();
  const stray = "process.on('SIGUSR2', () => { throw new Error('Stray') })";
  // The daemon's own code throws when it is handed something that is not text.
  const own = `process.on('SIGWINCH', () => import('control-plane-agent/plugin').then((api) => api.modelFailure(Object.create(null))))`;
  const daemon = await startDaemon(folder, ['up', '--adapter', 'mine'], {
    CONTROL_PLANE_AGENT_PLUGINS: pluginWith('run() {}', `${stray}; ${own}`),
  });
  process.kill(daemon.pid, 'SIGUSR2');
  await expect.poll(daemon.log).toMatch(/Stray.*An error escaped a plugin/);
  await expect.poll(async () => (await probe(daemon.url, 'ready')).status).toBe(200);
  expect((await daemon.stop('SIGWINCH')).exitCode).toBe(1);
});

it('is never ready while its first clone hangs, or after it has failed', async () => {
  const folder = scratch();
  const sockets: Socket[] = [];
  const forge = createServer((socket) => void sockets.push(socket.on('error', () => undefined)));
  await once(forge.listen(0, '127.0.0.1'), 'listening');
  const hangUp = () => (forge.close(), sockets.forEach((socket) => socket.destroy()));
  onTestFinished(hangUp);
  const server = await startDaemon(folder, ['serve']);
  const runner = await startDaemon(folder, ['run', '--adapter', 'echo', '--server', server.url], {
    CONTROL_PLANE_API_KEY: readFileSync(join(folder, 'data/server/runner.key'), 'utf8').trim(),
    CONTROL_PLANE_AGENT_REPO: `http://127.0.0.1:${(forge.address() as AddressInfo).port}/shop.git`,
  });
  const answers = new Set<string>();
  const checks = async () => {
    const { status, checks } = await probe(runner.url, 'ready');
    answers.add(`${status} ${['lock', 'mirror', 'diskBudget'].filter((name) => name in checks)}`);
    return checks;
  };
  await expect.poll(checks, { interval: 5 }).toMatchObject({
    intake: { status: 'up' },
    mirror: { status: 'down', cause: expect.stringContaining('first clone of shop') },
  });
  expect(runner.log()).toContain('"repository":"shop","msg":"Cloning a repository"');
  expect((await probe(runner.url, 'rollout')).status).toBe(503);
  hangUp();
  await expect.poll(async () => (await checks()).mirror.cause).toContain('no usable mirror');
  expect([...answers]).toEqual(['503 lock,mirror,diskBudget']);
});

it("as its manifest runs it, outlives its agent's retirement, and passes the rollout's probe in a pause", async () => {
  const folder = scratch();
  const server = await startDaemon(folder, ['serve']);
  const file = writeDescription(folder, { executor: { kind: 'mine' } });
  const { apiKey } = JSON.parse((await cpa(folder, ['agent', 'apply', '-f', file, '--json'])).stdout);
  const manifest = await cpa(folder, ['agent', 'manifest', file, '--image', 'cpa', '--server', server.url]);
  const [container] = parseAllDocuments(manifest.stdout)[0].toJS().spec.template.spec.containers;
  await cpa(folder, ['agent', 'retire', 'coder']);
  const runner = await startDaemon(folder, container.args, {
    ...Object.fromEntries(container.env.map(({ name, value }: any) => [name, value])),
    CONTROL_PLANE_AGENT_PORT: '0',
    CONTROL_PLANE_AGENT_POLL: '0.1',
    CONTROL_PLANE_API_KEY: apiKey,
    CONTROL_PLANE_AGENT_PLUGINS: pluginWith(
      "run() { throw Object.assign(new Error('No credit'), { kind: 'quota' }) }",
    ),
  });
  const state = async () => ({
    ...(await probe(runner.url, 'ready')),
    pod: (await fetch(runner.url + container.readinessProbe.httpGet.path)).status,
  });
  await expect
    .poll(state)
    .toMatchObject({ status: 503, pod: 200, checks: { runner: { paused: 'agent_stopped' } } });

  await cpa(folder, ['agent', 'apply', '-f', file]);
  await expect.poll(state).toMatchObject({ status: 200, pod: 200 });
  await cpa(folder, ['task', 'add', 'Work', '--agent', 'coder']);
  await expect.poll(state).toMatchObject({ status: 503, pod: 200, checks: { adapter: { paused: 'quota' } } });
  expect((await runner.stop()).exitCode).toBe(0);
});

it('gives the line for Docker on a system that is not Linux', async () => {
  const folder = scratch();
  const env = preloading(folder, "Object.defineProperty(process, 'platform', { value: 'darwin' })");
  const { exitCode, stderr } = await cpa(folder, ['up'], env);
  expect(exitCode).toBe(2);
  expect(stderr).toMatch(/this is macOS[^]*\n {2}docker run .* up --repo "\$PWD"\n/);
});
