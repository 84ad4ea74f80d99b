import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { splice } from '../process/sandbox/network/filtering-proxy.js';
import { type Endpoint, unavailable } from './node-answers.js';

const CONNECT_SECONDS = 60;
const TRY_MS = 5000;
const PAUSE_MS = 500;

/** A service that the node calls ready may still be starting. */
export async function untilListening(
  name: string,
  { host, port }: Endpoint,
  signal: AbortSignal,
): Promise<void> {
  const deadline = Date.now() + CONNECT_SECONDS * 1000;
  while (Date.now() < deadline) {
    const socket = connect({ host, port }).on('error', () => undefined);
    const isUp = await once(socket, 'connect', {
      signal: AbortSignal.any([signal, AbortSignal.timeout(TRY_MS)]),
    }).then(
      () => true,
      () => false,
    );
    socket.destroy();
    if (isUp) return;
    await sleep(PAUSE_MS, null, { signal });
  }
  throw unavailable(`${name} took no connection for ${CONNECT_SECONDS} s`);
}

export interface Forward {
  readonly port: number;
  close(): void;
}

/** A loopback port that leads to the service, which is all that a sandbox with a network of its own can be given. */
export async function forward({ host, port }: Endpoint): Promise<Forward> {
  const sockets = new Set<Socket>();
  const options = { allowHalfOpen: true, noDelay: true };
  const server = createServer(options, (near) => {
    const far = connect({ host, port, ...options });
    for (const socket of [near, far]) sockets.add(socket.on('close', () => sockets.delete(socket)));
    splice(near, far);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  // A connection that cannot be accepted fails for its client alone.
  server.on('error', () => undefined);
  return {
    port: (server.address() as AddressInfo).port,
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
