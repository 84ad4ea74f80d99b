import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { expect, it, onTestFinished } from 'vitest';
import { containment } from '../../process/support.js';
import { DEFAULT_SANDBOX } from '../../support/core.js';
import { cpa } from '../../support/cpa.js';
import { createForge } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';

/** All of 127.0.0.0/8 is loopback, and only 127.0.0.1 is kept from the proxy. So 127.0.0.2 stands for a remote host. */
async function serve(text: string, host = '127.0.0.2') {
  const asked: string[] = [];
  const server = createServer(
    (request, response) => (asked.push(request.url!), response.end(`${text}\n`)),
  ).listen(0, host);
  server.on('connect', (request, socket) => {
    asked.push(`CONNECT ${request.url}`);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    socket.once('data', () => socket.end('HTTP/1.0 200 OK\r\n\r\ntunnelled\n'));
  });
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  return { port, address: `${host}:${port}`, asked };
}

const curl = (...words: string[]) => `curl -fsm 30 ${words.join(' ')} || echo failed;`;
const limitedTo = (list: string, env = {}) =>
  containment({ CONTROL_PLANE_AGENT_SANDBOX: 'auto', CONTROL_PLANE_AGENT_NETWORK: list, ...env });

it('leads to listed hosts alone, plainly or by a tunnel, and names the others', async () => {
  const [listed, other] = await Promise.all([serve('listed'), serve('other')]);
  const script = [listed, other]
    .map(({ address }) => curl(address) + curl('-p', address) + curl("--noproxy '*'", address))
    .join('');
  expect(await limitedTo(`${listed.address} public:${other.port}`).sh(script)).toMatchObject({
    lines: ['listed', 'listed', 'failed', 'failed', 'failed', 'failed'],
    denials: [expect.stringContaining(`refused connections to ${other.address}.`)],
  });
  expect(other.asked).toEqual([]);
});

it("has a loopback of its own, with the daemon's services for it and the listed ports", async () => {
  const [gateway, database, other] = await Promise.all(
    ['gateway', 'database', 'other'].map((text) => serve(text, '127.0.0.1')),
  );
  const script = `${[gateway, database, other].map(({ address }) => curl(address)).join('')} cat
    node -e "require('net').createServer().listen(${other.port}, '127.0.0.1', () => process.exit(7))"`;
  expect(
    await limitedTo(`localhost:${database.port}`).sh(script, { ports: [gateway.port], input: 'input\n' }),
  ).toMatchObject({
    lines: ['gateway', 'database', 'failed', 'input'],
    exitCode: 7,
  });
});

it("goes on through the operator's proxy", async () => {
  const proxy = await serve('proxied');
  const address = `http://${proxy.address}`;
  const { sh } = limitedTo('listed.invalid', { HTTP_PROXY: address, HTTPS_PROXY: address });
  expect(
    (await sh(curl('listed.invalid/a') + curl('-p listed.invalid') + curl('other.invalid'))).lines,
  ).toEqual(['proxied', 'tunnelled', 'failed']);
  expect(proxy.asked).toEqual(['http://listed.invalid/a', 'CONNECT listed.invalid:80']);
});

it("names refused hosts in the run's report", async () => {
  const folder = scratch();
  const other = await serve('other');
  const { stdout, stderr } = await cpa(
    folder,
    ['exec', 'Fetch', '--repo', createForge(folder).path, '--json'],
    {
      ...DEFAULT_SANDBOX,
      CONTROL_PLANE_AGENT_NETWORK: 'listed.invalid',
      CONTROL_PLANE_AGENT_ADAPTER: 'command',
      CONTROL_PLANE_COMMAND: `${curl(other.address)} touch done`,
    },
  );
  const report = JSON.parse(stdout || stderr).artifacts.find(({ type }: any) => type === 'report');
  expect(report.content.summary).toContain(`refused connections to ${other.address}`);
});
