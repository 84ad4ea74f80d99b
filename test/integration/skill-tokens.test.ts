import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { skillService } from '../skills/service.js';
import { skillOperator } from '../skills/support.js';
import { cpa, startDaemon } from '../support/cpa.js';
import { scratch } from '../support/scratch.js';

async function listen(server: Server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

async function secureService(folder: string) {
  const [key, cert] = [join(folder, 'service.key'), join(folder, 'service.crt')];
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost'];
  await execa('openssl', [
    'req',
    '-x509',
    '-newkey',
    'ed25519',
    '-nodes',
    '-keyout',
    key,
    '-out',
    cert,
    ...subject,
  ]);
  const { seen, handle } = skillService();
  const port = await listen(createSecureServer({ key: readFileSync(key), cert: readFileSync(cert) }, handle));
  return { seen, cert, port };
}

it("sends a token for the contract's audience, to a service that proves its name", async () => {
  const folder = scratch();
  const operator = skillOperator(folder);
  const [{ url }, { seen, cert, port }] = await Promise.all([
    startDaemon(folder, ['serve']),
    secureService(folder),
  ]);
  const iam = createServer(async (request, response) => {
    const { audience, scopes }: any = await json(request);
    const accessToken =
      audience === 'control-plane' ? operator.read('runner.key') : `token-for-${audience}-${scopes}`;
    response.writeHead(audience === 'closed' ? 403 : 200, { 'content-type': 'application/json' });
    response.end(JSON.stringify({ accessToken, expiresIn: 3600 }));
  });
  const [origin, misnamed] = [`https://localhost:${port}`, `https://127.0.0.1:${port}`];
  const env = {
    CONTROL_PLANE_SERVER: url,
    CONTROL_PLANE_IAM_URL: `http://127.0.0.1:${await listen(iam)}`,
    CONTROL_PLANE_IAM_TENANT: 'acme',
    IAM_CREDENTIAL_MODE: 'ci',
    IAM_PLATFORM_ACCESS_TOKEN: 'platform-access-token',
    NODE_EXTRA_CA_CERTS: cert,
    CONTROL_PLANE_AGENT_ADAPTER: 'skills',
    CONTROL_PLANE_SKILLS_PROTOCOLS: 'http,mcp',
    CONTROL_PLANE_SKILLS_HTTP_ALLOWED_ORIGINS: `${origin},${misnamed}`,
    CONTROL_PLANE_SKILLS_MCP_ALLOWED_ORIGINS: origin,
    CONTROL_PLANE_SKILLS_PRIVATE_HOSTS: 'localhost,127.0.0.1',
    CONTROL_PLANE_SKILLS_ALLOWED_AUDIENCES: 'billing,closed',
  };
  await startDaemon(folder, ['run'], env);
  const http = {
    protocol: 'http',
    endpoint: `${origin}/http`,
    auth: { audience: 'billing', scopes: ['read'] },
  };

  expect((await operator.call(http)).status).toBe('succeeded');
  const mcp = { ...http, protocol: 'mcp', endpoint: `${origin}/mcp`, entrypoint: 'plain' };
  expect((await operator.call(mcp)).output).toEqual({ plain: true });
  expect(new Set(seen.map(({ headers }) => headers.authorization))).toEqual(
    new Set(['Bearer token-for-billing-read']),
  );

  const requests = seen.length;
  expect((await operator.call({ ...http, endpoint: `${misnamed}/http` })).error.code).toBe('transport_error');
  expect((await operator.call({ ...http, auth: { audience: 'closed' } })).error.code).toBe(
    'executor_auth_unavailable',
  );
  expect(seen.length).toBe(requests);

  const refused = await cpa(folder, ['run'], {
    ...env,
    CONTROL_PLANE_SKILLS_ALLOWED_AUDIENCES: 'Control-Plane',
  });
  expect(refused).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("runner's own authority") });
});
