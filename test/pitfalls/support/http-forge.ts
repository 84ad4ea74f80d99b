import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';

/** `deaf` takes a push and then drops the connection, so that the client never hears of its success. */
export type ForgeState = 'up' | 'down' | 'stalled' | 'locked' | 'deaf';

/** Serves the bare repositories in `root` on loopback, with git's own HTTP backend. */
export async function serveForge(root: string, credentials?: string) {
  const authorization = credentials && `Basic ${Buffer.from(credentials).toString('base64')}`;
  const server = createServer((request, response) => {
    if (forge.state === 'stalled') return;
    if (forge.state === 'down') return void response.writeHead(503).end();
    if (forge.state === 'locked' || (authorization && request.headers.authorization !== authorization))
      return void response.writeHead(401, { 'www-authenticate': 'Basic realm="forge"' }).end();
    const deaf = forge.state === 'deaf' && request.url!.endsWith('/git-receive-pack');
    answer(root, request, response, deaf).catch(() => response.destroy());
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const forge = {
    state: 'up' as ForgeState,
    host,
    url: (name: string) => `http://${credentials ? `${credentials}@` : ''}${host}/${name}.git`,
    close: () => void server.close().closeAllConnections(),
  };
  return forge;
}

async function answer(root: string, request: IncomingMessage, response: ServerResponse, deaf: boolean) {
  const { pathname, search } = new URL(request.url!, 'http://forge');
  const backend = spawn('git', ['http-backend'], {
    stdio: ['pipe', 'pipe', 'ignore'],
    cwd: root,
    env: {
      PATH: process.env.PATH,
      GIT_PROJECT_ROOT: '.',
      GIT_HTTP_EXPORT_ALL: '1',
      REMOTE_USER: 'bot',
      REQUEST_METHOD: request.method,
      PATH_INFO: pathname,
      QUERY_STRING: search.slice(1),
      CONTENT_TYPE: request.headers['content-type'],
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
      HTTP_GIT_PROTOCOL: request.headers['git-protocol'] as string | undefined,
    },
  });
  request.on('close', () => backend.stdin.end()).pipe(backend.stdin.on('error', () => {}));
  const output = await text(backend.stdout.setEncoding('latin1'));
  if (deaf) return void response.destroy();
  const end = output.indexOf('\r\n\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(
    output
      .slice(0, end)
      .split('\r\n')
      .map((line) => line.split(': ')),
  );
  response.writeHead(parseInt(Status), headers).end(output.slice(end + 4), 'latin1');
}

export type HttpForge = Awaited<ReturnType<typeof serveForge>>;
