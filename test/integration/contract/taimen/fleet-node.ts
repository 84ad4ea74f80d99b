// A fleet node's listener for test services. Its one service greets whoever connects.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type IncomingMessage } from 'node:http';
import { type AddressInfo, createServer as createService } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import type { Row } from './records.js';

export const PASSWORD = 'plain-words-only';
type Answer = [status: number, body?: Row];

export async function fleetNode(folder: string) {
  const service = createService((socket) => socket.on('error', () => {}).end('hello'));
  const listener = createServer(async (request, response) => {
    const [status, body = {}] = answer(request, await text(request));
    response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
  });
  const [port, listenerPort] = await Promise.all(
    [service, listener].map(async (server) => {
      await once(server.listen(0, '127.0.0.1'), 'listening');
      return (server.address() as AddressInfo).port;
    }),
  );
  const violations: string[] = [];
  onTestFinished(() => {
    listener.closeAllConnections();
    for (const server of [service, listener]) server.close();
    expect(violations).toEqual([]);
  });

  const tokenFile = join(folder, 'fleet-token');
  let token = '';
  const node = {
    port,
    variables: {
      FLEET_SERVICES_URL: `http://127.0.0.1:${listenerPort}`,
      FLEET_SERVICES_TOKEN_FILE: tokenFile,
      FLEET_REPLICA: '3',
    },
    /** Each call's kind: submit, poll, heartbeat or release. */
    calls: [] as string[],
    asked: [] as Row[],
    /** Given in place of the usual answers to that kind of call. The body is laid over the usual one. */
    next: { submit: [], poll: [], heartbeat: [], release: [] } as Record<string, Answer[]>,
    /** What a poll says when nothing is scripted. */
    status: 'ready',
    replaceToken: () => writeFileSync(tokenFile, `${(token = `fst_${randomUUID()}`)}\n`),
  };
  node.replaceToken();

  function answer({ method, url, headers }: IncomingMessage, raw: string): Answer {
    const [, requestId, suffix] =
      /^\/api\/v1\/service-requests(?:\/([\w-]+)(\?wait=(?:[1-5]?\d|60)|\/heartbeat|\/release))?$/.exec(
        url!,
      ) ?? (violations.push(`no such call: ${url}`), []);
    const kind = !requestId ? 'submit' : suffix.startsWith('?') ? 'poll' : suffix.slice(1);
    if ((method === 'GET') !== (kind === 'poll')) violations.push(`${method} for ${kind}`);
    node.calls.push(kind);
    if (headers.authorization !== `Bearer ${token}`) return [401, { detail: { code: 'invalid_token' } }];
    if (kind === 'submit') node.asked.push(JSON.parse(raw));
    const { agentKey, replica, services } = node.asked.at(-1)!;
    const endpoint = { host: '127.0.0.1', port, user: 'tester', password: PASSWORD, database: 'scratch' };
    const usual = {
      ...{ requestId: requestId ?? randomUUID(), agentKey, replica },
      status: kind === 'submit' ? 'pending' : node.status,
      ...(kind === 'poll' && {
        services: Object.fromEntries(Object.keys(services).map((name) => [name, endpoint])),
      }),
    };
    const [status, body] = node.next[kind].shift() ?? [kind === 'poll' ? 200 : 202];
    return [status, status < 300 ? { ...usual, ...body } : body];
  }
  return node;
}
