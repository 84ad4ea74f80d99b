import { once } from 'node:events';
import {
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join, resolve } from 'node:path';
import { json } from 'node:stream/consumers';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, it, onTestFinished } from 'vitest';
import { cpa, startDaemon } from '../support/cpa.js';
import { writeDescription } from '../support/descriptions.js';
import { startHttpsForge } from '../support/https-forge.js';
import { createForge, git, writeFiles } from '../support/repositories.js';
import { makeFolder, removeFolder, scratch } from '../support/scratch.js';
import { freePort } from '../support/tools.js';
import { openImageStore } from '../support/buildah.js';

const ROOT = resolve(import.meta.dirname, '../..');
const PAT = 'platform-token-of-the-test-agent';
const storeFolder = makeFolder();
let images: Awaited<ReturnType<typeof openImageStore>>;

beforeAll(async () => {
  const packages = join(storeFolder, 'packages');
  writeFiles(packages, {
    'package/package.json': '{"name": "tiny-agent", "version": "1.0.0", "bin": "agent.sh"}',
    'package/agent.sh':
      '#!/bin/sh\necho "$CONTROL_PLANE_TASK_PUBLIC_ID by $(id -u)" > result.txt\nenv -u PWD > env.txt\ncat /run/secrets/* /run/fleet/forge-token >> env.txt || true\n',
  });
  await execa('tar', ['-czf', 'agent.tgz', 'package'], { cwd: packages });
  images = await openImageStore(storeFolder);
  const given = ['BASE_IMAGE=localhost/base', 'UV_IMAGE=localhost/uv', 'AGENT_CLIS=/mnt/agent.tgz'].map(
    (pair) => `--build-arg=${pair}`,
  );
  await images.build('runner', ROOT, ...given, `--volume=${packages}:/mnt`);
}, 900_000);

afterAll(async () => {
  await images?.close();
  await removeFolder(storeFolder);
});

/** A folder that the image's user owns, as a new volume is. */
async function volume(folder: string) {
  mkdirSync(folder, { recursive: true });
  await execa('chown', ['-R', '10001:10001', folder]);
  return folder;
}

/** No IAM can run here. This one exchanges one platform token for the agent's key. */
async function startIam(accessToken: string) {
  const server = createServer(async (request, response) => {
    const { token, audience } = (await json(request)) as Record<string, string>;
    const granted = { accessToken, tokenType: 'Bearer', expiresIn: 900, audience, scope: [], sessionId: 's' };
    response.writeHead(token === PAT ? 200 : 401).end(JSON.stringify(token === PAT ? granted : {}));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

it('has its tools, its user, and a home on the volume', async () => {
  const data = await volume(join(scratch(), 'data'));
  const { config, exec, start } = await images.container('runner', { volumes: { '/runner': data } });
  expect(config).toMatchObject({ User: '10001:10001', Volumes: { '/runner': {} }, WorkingDir: '/runner' });
  expect(await start()).toMatchObject({
    exitCode: 64,
    stderr: expect.stringContaining('CONTROL_PLANE_AGENT_KEY'),
  });
  const tools = await exec(
    'sh',
    '-ec',
    'git lfs version; ssh -V; python3 -V; bwrap --version; make -v; curl -V; uv -V; uvx -V; corepack enable; command -v pnpm; id -un > ~/who',
  );
  expect(tools.exitCode, tools.stderr).toBe(0);
  expect(readFileSync(join(data, 'home/who'), 'utf8')).toBe('runner\n');
});

it('refuses a database-url secret that is empty or a folder, and backs up and restores its volume', async () => {
  const folder = scratch();
  await (await startDaemon(folder, ['serve'])).stop();
  await cpa(folder, ['backup', 'first']);
  const secret = join(folder, 'secrets/database-url');
  writeFiles(folder, { 'secrets/database-url': '\n', 'secrets/openai-api-key': '' });
  const { start } = await images.container('runner', {
    volumes: { '/runner': await volume(folder), '/run/secrets': join(folder, 'secrets') },
  });
  expect(await start('serve')).toMatchObject({ exitCode: 64, stderr: expect.stringContaining('is empty') });
  rmSync(secret);
  mkdirSync(secret);
  expect(await start('serve')).toMatchObject({ exitCode: 64, stderr: expect.stringContaining('not a file') });
  rmSync(secret, { recursive: true });
  const { stdout, stderr } = await start('restore', 'first', '--data-dir', '/runner/restored');
  expect(stdout, stderr).toMatch(/^Restored 0 tasks.*SQLite in \/runner\/restored/);
  expect((await start('restore', 'first')).exitCode).toBe(0);
  expect((await start('backup', 'second')).stderr).toMatch(/Backed up 0 tasks.*SQLite in \/runner\//);
});

it("passes the sandbox's suite as its own user, with namespaces forbidden", async () => {
  const modules = realpathSync(join(ROOT, 'node_modules'));
  const { exec } = await images.container('runner', {
    env: { NO_COLOR: '1' },
    volumes: { '/runner': await volume(join(scratch(), 'data')), [ROOT]: ROOT, [modules]: modules },
  });
  const suite =
    'node_modules/.bin/vitest run --configLoader=native --no-cache test/integration/sandbox/landlock.test.ts';
  const { exitCode, stdout, stderr } = await exec(
    'sh',
    '-ec',
    `id -u; bwrap --ro-bind / / true || echo forbidden; cd ${ROOT}; ${suite}`,
  );
  expect(stdout).toMatch(/^10001\nforbidden\n/);
  expect(exitCode, stdout + stderr).toBe(0);
});

it("honours a fleet node's contract: secret files, probes, a rotating forge token, and exit 75", async () => {
  const folder = scratch();
  const repository = createForge(folder);
  const forge = await startHttpsForge(folder);
  const server = await startDaemon(folder, ['serve']);
  const apply = async (instructions: string) => {
    const file = writeDescription(folder, {
      executor: { kind: 'command', instructions, params: { command: 'tiny-agent' } },
      workingCopy: { repository: `https://${forge.host}/service.git` },
    });
    return JSON.parse((await cpa(folder, ['agent', 'apply', '-f', file, '--json'])).stdout);
  };
  const { apiKey } = await apply('First');
  writeFiles(folder, { 'secrets/agent-pat': `${PAT}\n`, 'fleet/forge.crt': readFileSync(forge.certificate) });
  const rotate = (token: string) => {
    writeFileSync(join(folder, 'fleet/next'), token);
    renameSync(join(folder, 'fleet/next'), join(folder, 'fleet/forge-token'));
    forge.tokens.clear();
    forge.tokens.set(token, 'write');
  };
  rotate('first-forge-token');

  const port = await freePort();
  const { config, exec, start } = await images.container('runner', {
    env: {
      CONTROL_PLANE_SERVER: server.url,
      CONTROL_PLANE_IAM_URL: await startIam(apiKey),
      CONTROL_PLANE_IAM_TENANT: 'acme',
      CONTROL_PLANE_AGENT_KEY: 'coder',
      CONTROL_PLANE_AGENT_HOST: '127.0.0.1',
      CONTROL_PLANE_AGENT_PORT: `${port}`,
      FLEET_REPLICA: '0',
      FORGE_HOST: forge.host,
      GIT_SSL_CAINFO: '/run/fleet/forge.crt',
    },
    volumes: {
      '/runner': await volume(join(folder, 'volume')),
      '/run/secrets': join(folder, 'secrets'),
      '/run/fleet': join(folder, 'fleet'),
    },
  });
  const healthcheck = async () => (await exec(...config.Healthcheck.Test.slice(1))).exitCode;
  expect(await healthcheck()).toBe(1);
  const runner = start();
  const probe = async (name: string) => (await fetch(`http://127.0.0.1:${port}/health/${name}`)).status;
  await expect.poll(() => probe('ready'), { interval: 250 }).toBe(200);
  expect(await probe('live')).toBe(200);
  expect(await healthcheck()).toBe(0);

  const work = async (id: string) => {
    await cpa(folder, ['task', 'add', 'Say who you are', '--id', id]);
    await cpa(folder, ['task', 'logs', '-f', id]);
    return repository.git('show', `task/${id}:result.txt`);
  };
  expect(await work('A-1')).toBe('A-1 by 10001');
  rotate('second-forge-token');
  expect(await work('A-2')).toBe('A-2 by 10001');

  await apply('Second');
  // An idle runner looks for a revision twice a minute, and a busy one after each run.
  await cpa(folder, ['task', 'add', 'Wake up']);
  const { exitCode, stderr } = await runner;
  expect(exitCode).toBe(75);
  for (const secret of [PAT, apiKey, 'first-forge-token', 'second-forge-token']) {
    expect(stderr + repository.git('show', 'task/A-2:env.txt')).not.toContain(secret);
  }
});

it('runs a task with the plugin of a derived image', async () => {
  await images.build('derived', `${ROOT}/deploy/plugin-image`, '--build-arg=RUNNER_IMAGE=localhost/runner');
  const folder = scratch();
  const { path } = createForge(folder);
  const { start } = await images.container('derived', {
    env: { CONTROL_PLANE_AGENT_HOST: '127.0.0.1', CONTROL_PLANE_AGENT_PORT: '0' },
    volumes: { '/runner': await volume(folder) },
  });
  const { exitCode, stderr } = await start(
    'exec',
    'Greet',
    '--id',
    'B-1',
    '--repo',
    '/runner/forge/service.git',
  );
  expect(exitCode, stderr).toBe(0);
  expect(git(folder, `--git-dir=${path}`, 'show', 'task/B-1:GREETING')).toBe('Hello from B-1');
});

it.each([
  ['the user who runs it', '501:20'],
  // So Docker Desktop shows a shared folder, while it lets any user write.
  ['root', '0:0'],
])("works as a laptop's user on a mounted checkout that belongs to %s", async (_name, owner) => {
  const folder = scratch();
  const checkout = join(folder, 'my shop');
  git(folder, 'clone', '--quiet', '--no-local', createForge(folder).path, checkout);
  await execa('chown', ['-R', owner, checkout]);
  if (owner === '0:0') await execa('chmod', ['-R', 'a+w', checkout]);
  const inside = '/Users/me/my shop';
  const port = await freePort();
  const { exec, start } = await images.container('runner', {
    user: '501:20',
    env: {
      CONTROL_PLANE_AGENT_HOST: '127.0.0.1',
      CONTROL_PLANE_AGENT_PORT: `${port}`,
      CONTROL_PLANE_COMMAND: `id -u > result.txt; touch "${inside}/escaped" || true`,
    },
    volumes: {
      '/runner': await images.newVolume('runner', '/runner', join(folder, 'volume')),
      [inside]: checkout,
    },
  });
  const daemon = start('up', '--repo', inside, '--adapter', 'command');
  const url = `http://localhost:${port}`;
  await Promise.race([
    expect.poll(async () => (await fetch(`${url}/health/ready`)).status, { interval: 250 }).toBe(200),
    daemon.then(({ stderr }) => expect.unreachable(stderr)),
  ]);
  expect((await fetch(url)).status).toBe(200);

  const steps = 'cpa task add Work --id L-1; cpa task logs -f L-1; cpa task approve L-1; cpa task wait L-1';
  const { exitCode, stdout, stderr } = await exec('sh', '-ec', steps);
  expect(exitCode, stdout + stderr).toBe(0);
  expect(readFileSync(join(checkout, '.git/refs/heads/task/L-1'), 'utf8')).toMatch(/^\w{40}\n$/);
  await expect.poll(() => readFileSync(join(checkout, 'result.txt'), 'utf8')).toBe('501\n');
  expect(existsSync(join(checkout, 'escaped'))).toBe(false);
});
