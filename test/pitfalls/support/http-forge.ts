import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { answerGit } from '../../support/git-http.js';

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
    answerGit(root, request, response, deaf).catch(() => response.destroy());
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

export type HttpForge = Awaited<ReturnType<typeof serveForge>>;
