import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request as httpRequest } from 'node:http';
import { type AddressInfo, connect } from 'node:net';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';

export const FAULTS = [
  'lose request',
  'lose answer',
  'gateway error',
  'delay',
  'duplicate',
  'duplicate later',
  'overtake',
] as const;
export type Fault = (typeof FAULTS)[number];

/** Stands between a runner and `target`, and does to each request what `choose` says. The event stream breaks every second. */
export async function faultyProxy(target: string, choose: (call: string, key?: string) => Fault | null) {
  const late: Promise<unknown>[] = [];

  async function forward({ method, url, headers }: IncomingMessage, body: Buffer) {
    const outgoing = httpRequest(target + url, {
      method,
      headers: { ...headers, host: new URL(target).host },
    }).end(body);
    const [answer] = (await once(outgoing, 'response')) as [IncomingMessage];
    return { status: answer.statusCode!, headers: answer.headers, body: await buffer(answer) };
  }

  /** Null hangs up. */
  async function relay(request: IncomingMessage) {
    const body = await buffer(request);
    const send = () => forward(request, body);
    const sendLater = () =>
      late.push(
        sleep(1500)
          .then(send)
          .catch(() => undefined),
      );
    switch (
      choose(`${request.method} ${request.url}`, request.headers['idempotency-key'] as string | undefined)
    ) {
      case 'lose request':
        return null;
      case 'lose answer':
        return (await send(), null);
      case 'gateway error':
        return (await send(), { status: 504, headers: {}, body: 'Gateway timeout' });
      case 'delay':
        return sleep(400).then(send);
      case 'duplicate':
        return (await Promise.all([send(), send()]))[1];
      case 'duplicate later':
        return (sendLater(), send());
      case 'overtake':
        return (sendLater(), null);
      case null:
        return send();
    }
  }

  const server = createServer(async (request, response) => {
    const answer = await relay(request).catch(() => null);
    if (answer) response.writeHead(answer.status, answer.headers).end(answer.body);
    else response.destroy();
  });
  server.on('upgrade', ({ url, headers }, socket) => {
    const { hostname, port, host } = new URL(target);
    const upstream = connect(Number(port), hostname);
    const lines = Object.entries({ ...headers, host }).map(([name, value]) => `${name}: ${value}\r\n`);
    upstream.write(`GET ${url} HTTP/1.1\r\n${lines.join('')}\r\n`);
    pipeline(socket, upstream, socket, () => undefined);
    setTimeout(() => socket.destroy(), 1000).unref();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    lateRequests: () => Promise.all(late),
  };
}

/** A fault for about one request in three. */
export function atRandom(seed: string) {
  let count = 0;
  return () =>
    FAULTS[createHash('sha256').update(`${seed}/${count++}`).digest().readUInt16BE() % (FAULTS.length * 3)] ??
    null;
}
