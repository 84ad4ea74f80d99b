import { request } from 'node:http';
import { join } from 'node:path';
import { NestFactory } from '@nestjs/core';
import { FastifyAdapter, type NestFastifyApplication } from '@nestjs/platform-fastify';
import { describe, expect, it, onTestFinished } from 'vitest';
import { SharedModule } from '../../../src/modules/host/context.js';
import { guardListener } from '../../../src/modules/server/console/guard-listener.js';
import { prepareConsole } from '../../../src/modules/server/console/prepare-console.js';
import { testCore } from '../../support/core.js';
import { writeFiles } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

/** Always on loopback. The variables change only what the guard takes its address to be. */
async function guarded(env = {}) {
  const folder = scratch();
  writeFiles(folder, {
    'web/index.html': '<p>Page',
    'web/assets/main-1.js': 'script',
    'beside.txt': 'Private',
  });
  const app = await NestFactory.create<NestFastifyApplication>(
    SharedModule.forRoot(testCore(folder, env)),
    new FastifyAdapter(),
    { logger: false },
  );
  onTestFinished(() => app.close());
  guardListener(app);
  await prepareConsole(app, join(folder, 'web'));
  for (const path of ['/health/live', '/health/ready', '/metrics', '/api/v1/tasks'])
    app
      .getHttpAdapter()
      .getInstance()
      .all(path, async () => ({}));
  await app.listen(0, '127.0.0.1');
  const { port } = new URL(await app.getUrl());

  const ask = (path, headers = {}, method = 'GET') =>
    new Promise<any>((resolve, reject) => {
      request({ host: '127.0.0.1', port, path, method, headers, agent: false }, async (response) => {
        const text = Buffer.concat(await response.toArray()).toString();
        resolve({ status: response.statusCode, headers: response.headers, text });
      })
        .on('error', reject)
        .end();
    });
  const verdict = async (path, headers, method = 'GET') => {
    const { status, text } = await ask(path, headers, method);
    return status === 403 ? JSON.parse(text).error.code : status;
  };
  return { ask, verdict, port };
}

describe('Host', () => {
  it('must be localhost or an IP address', async () => {
    const { verdict } = await guarded();
    for (const host of ['localhost', 'LOCALHOST:9000', '127.0.0.1:8787', '[::1]:8787', '192.0.2.7'])
      expect(await verdict('/', { host }), host).toBe(200);
    for (const host of [
      'other.example',
      'localhost.other.example',
      '127.0.0.1.other.example',
      'a@localhost',
      'localhost:1@a',
    ])
      for (const path of ['/', '/api/v1/tasks', '/assets/main-1.js', '/health/../api/v1/tasks', '/metrics/x'])
        expect(await verdict(path, { host, authorization: 'Bearer key' }), host + path).toBe(
          'host_not_allowed',
        );
  });

  it('may be anything for the probes and the metrics', async () => {
    const { verdict } = await guarded();
    for (const path of ['/health/live', '/health/ready?full', '/metrics'])
      expect(await verdict(path, { host: 'pod.cluster.example' })).toBe(200);
  });

  it('may be that of the public address', async () => {
    const { verdict } = await guarded({ CONTROL_PLANE_PUBLIC_URL: 'https://Agents.example/cpa' });
    expect(await verdict('/', { host: 'agents.example' })).toBe(200);
    expect(await verdict('/', { host: 'x.agents.example' })).toBe('host_not_allowed');
  });

  it("may be a service's name for a program with a key, once the server listens on a network", async () => {
    const { verdict } = await guarded({ CONTROL_PLANE_AGENT_HOST: '0.0.0.0' });
    const runner = { host: 'server:8787', authorization: 'Bearer key' };
    expect(await verdict('/api/v1/tasks', runner)).toBe(200);
    expect(await verdict('/', runner)).toBe('host_not_allowed');
    expect(await verdict('/api/v1/tasks', { host: 'server:8787' })).toBe('host_not_allowed');
    expect(await verdict('/api/v1/tasks', { ...runner, origin: 'http://server:8787' })).toBe(
      'host_not_allowed',
    );
  });
});

describe('Origin', () => {
  it("must be the server's own, port included", async () => {
    const { verdict, port } = await guarded();
    expect(await verdict('/api/v1/tasks', { origin: `http://127.0.0.1:${port}` }, 'POST')).toBe(200);
    for (const origin of ['http://127.0.0.1:1', 'https://other.example', 'null', ''])
      for (const method of ['GET', 'POST', 'OPTIONS'])
        expect(await verdict('/api/v1/tasks', { origin }, method), origin).toBe('origin_not_allowed');
  });

  it('may be the public address when a proxy rewrites Host', async () => {
    const { verdict } = await guarded({ CONTROL_PLANE_PUBLIC_URL: 'https://agents.example/cpa' });
    expect(await verdict('/api/v1/tasks', { origin: 'https://agents.example' }, 'POST')).toBe(200);
    expect(await verdict('/api/v1/tasks', { origin: 'http://agents.example' }, 'POST')).toBe(
      'origin_not_allowed',
    );
  });

  it('lets another site link to the page, and load nothing else', async () => {
    const { verdict } = await guarded();
    for (const site of ['cross-site', 'same-site']) {
      expect(await verdict('/', { 'sec-fetch-site': site })).toBe(200);
      expect(await verdict('/api/v1/tasks', { 'sec-fetch-site': site })).toBe('origin_not_allowed');
    }
  });
});

describe('the files', () => {
  it('come with a policy that allows only the same origin, and only assets are cached', async () => {
    const { ask } = await guarded();
    const [page, asset] = [await ask('/'), await ask('/assets/main-1.js')];
    expect(page).toMatchObject({ text: '<p>Page', headers: { 'cache-control': 'no-store' } });
    expect(asset.headers['cache-control']).toContain('immutable');
    const policy = page.headers['content-security-policy'];
    expect(policy).toContain("default-src 'none'");
    expect(policy).toContain("frame-ancestors 'none'");
    expect(new Set(policy.split('; ').flatMap((rule) => rule.split(' ').slice(1)))).toEqual(
      new Set(["'none'", "'self'"]),
    );
  });

  it('are only those of the console', async () => {
    const { ask } = await guarded();
    for (const path of [
      '/assets/../../beside.txt',
      '/assets/..%2f..%2fbeside.txt',
      '/assets/',
      '/assets/none.js',
    ]) {
      const { status, text } = await ask(path);
      expect([403, 404], path).toContain(status);
      expect(text).not.toContain('Private');
    }
  });
});
