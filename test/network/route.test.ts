import { once } from 'node:events';
import { type AddressInfo, connect } from 'node:net';
import { createServer } from 'node:https';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { execa } from 'execa';
import { expect, it, onTestFinished } from 'vitest';
import { scratch } from '../support/scratch.js';
import { API_KEY, scriptedServer, testClient } from '../control-plane/support.js';

async function securePlane() {
  const folder = scratch();
  const [key, certificate] = [join(folder, 'key'), join(folder, 'certificate')];
  const names = 'subjectAltName=IP:127.0.0.1,DNS:plane.invalid';
  await execa`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=plane -addext ${names} -keyout ${key} -out ${certificate}`;
  const server = createServer(
    { key: readFileSync(key), cert: readFileSync(certificate) },
    (_request, response) => response.end('{"items":[]}'),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return { certificate, port: (server.address() as AddressInfo).port };
}

const list = (variables: object) =>
  testClient({ CONTROL_PLANE_API_KEY: API_KEY, ...variables }).client.tasks.list({}, { retry: false });

it('trusts a private authority only when it is named', async () => {
  const { certificate, port } = await securePlane();
  const CONTROL_PLANE_SERVER = `https://127.0.0.1:${port}`;
  await expect(list({ CONTROL_PLANE_SERVER })).rejects.toThrow('set SSL_CERT_FILE');
  expect(await list({ CONTROL_PLANE_SERVER, SSL_CERT_FILE: certificate })).toEqual({ items: [] });
});

it('tunnels through a proxy, which sees its own password and not the key', async () => {
  const [{ certificate, port }, proxy] = [await securePlane(), await scriptedServer()];
  const tunnels: unknown[] = [];
  proxy.server.on('connect', ({ url, headers }, socket) => {
    tunnels.push([url, headers['proxy-authorization'], headers.authorization]);
    socket.write('HTTP/1.1 200 OK\r\n\r\n');
    pipeline(socket, connect(port, '127.0.0.1'), socket, () => undefined);
  });
  const HTTPS_PROXY = proxy.url.replace('//', '//bot:word@');
  expect(
    await list({ CONTROL_PLANE_SERVER: 'https://plane.invalid', HTTPS_PROXY, SSL_CERT_FILE: certificate }),
  ).toEqual({ items: [] });
  expect(tunnels).toEqual([['plane.invalid:443', `Basic ${btoa('bot:word')}`, undefined]]);
});
