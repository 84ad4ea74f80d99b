import { once } from 'node:events';
import { openSync, readFileSync, truncateSync } from 'node:fs';
import { get } from 'node:http';
import { createServer, type AddressInfo, type Socket } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { pluginWith } from '../../adapter/support.js';
import { skillOperator } from '../../skills/support.js';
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
    env: cleanEnvironment(folder, { CONTROL_PLANE_AGENT_PORT: new URL(url).port }),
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

it("fails only the run in which an error of the daemon's own escapes, and keeps its work", async () => {
  const folder = scratch();
  const forge = createForge(folder);
  const half = join(folder, 'data/worktrees/T-1/service/work.txt');
  // The timer is set by code that works for the first run, and throws once its agent has written something.
  const defect = `
    const requests = require('node:http').ClientRequest.prototype;
    const { end } = requests;
    requests.end = function (...args) {
      if (this.method === 'POST' && this.path.endsWith('/checkpoints')) arm();
      return end.apply(this, args);
    };
    function arm() {
      requests.end = end;
      const timer = setInterval(() => {
        if (!require('node:fs').statSync(${JSON.stringify(half)}, { throwIfNoEntry: false })?.size) return;
        clearInterval(timer);
        throw new Error('A defect');
      }, 20);
    }`;
  const daemon = await startDaemon(folder, ['up', '--repo', forge.path, '--adapter', 'command'], {
    ...preloading(folder, defect),
    CONTROL_PLANE_AGENT_BACKOFF_SECONDS: '0.05',
    CONTROL_PLANE_COMMAND:
      'if [ -e work.txt ]; then echo rest >> work.txt; else echo half > work.txt; sleep 600; fi',
  });
  await cpa(folder, ['task', 'add', 'Work', '--id', 'T-1']);
  await expect.poll(daemon.log).toMatch(/Run succeeded|Stopping after/);
  expect(daemon.log()).toMatch(
    /"task":"T-1".*A defect.*escaped its task[^]*"code":"internal_error".*Run failed/,
  );
  expect(forge.git('show', 'task/T-1:work.txt')).toBe('half\nrest');
  expect((await daemon.stop()).exitCode).toBe(0);
});

it('fails only the skill call in which such an error escapes', async () => {
  const folder = scratch();
  writeFiles(folder, {
    'skills/tools.mjs': 'export const wait = () => new Promise(() => setInterval(() => {}, 1000));',
  });
  const defect = `
    const files = require('node:fs/promises');
    const { mkdtemp } = files;
    files.mkdtemp = (prefix) => {
      if (isArmed && prefix.endsWith('/call-')) void Promise.reject(new Error('A defect'));
      return mkdtemp(prefix);
    };
    // The runner's first look at its skills is not a call.
    let isArmed = false;
    process.on('SIGUSR2', () => (isArmed = true));`;
  const daemon = await startDaemon(folder, ['up', '--adapter', 'echo'], {
    ...preloading(folder, defect),
    CONTROL_PLANE_SKILLS_LOCAL_PACKAGES: join(folder, 'skills/tools.mjs'),
  });
  await expect.poll(daemon.log).toContain('Runner started');
  process.kill(daemon.pid, 'SIGUSR2');
  const { error } = await skillOperator(folder).call({ protocol: 'local', entrypoint: 'tools:wait' });
  expect(error).toMatchObject({ code: 'executor_error', message: 'A defect' });
  expect((await daemon.stop()).exitCode).toBe(0);
});

it('asks for a key for the metrics only of those who come through a proxy', async () => {
  const folder = scratch();
  const { url } = await startDaemon(folder, ['serve'], {
    CONTROL_PLANE_PUBLIC_URL: 'https://agents.example',
  });
  const authorization = `Bearer ${readFileSync(join(folder, 'data/server/operator.key'), 'utf8').trim()}`;
  const scrape = async (headers: Record<string, string>) => {
    const [response] = await once(get(`${url}/metrics`, { headers, agent: false }), 'response');
    return [response.statusCode, /^cpa_spend_usd/m.test(await text(response))];
  };
  expect(await scrape({ host: 'pod.cluster.example:8787' })).toEqual([200, true]);
  for (const [name, value] of [
    ['host', 'agents.example'],
    ['x-forwarded-for', '192.0.2.7'],
    ['forwarded', 'for=192.0.2.7'],
  ]) {
    expect(await scrape({ [name]: value }), name).toEqual([401, false]);
    expect(await scrape({ [name]: value, authorization }), name).toEqual([200, true]);
  }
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
