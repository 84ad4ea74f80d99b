import { once } from 'node:events';
import { createServer, type Server, type ServerResponse } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { messageOf } from '../errors/errors.js';
import { forward } from './forward.js';
import { type Meter, Refusal, type Upstream } from './upstream.js';

const MOST_CONNECTIONS = 256;

/** A listener on loopback that stands for one provider during one turn. */
export class Gateway {
  readonly port: number;
  /** The provider's address with the gateway's origin, so that every path stays as it is. */
  readonly url: string;
  private readonly sockets = new Set<Socket>();

  private constructor(
    private readonly server: Server,
    readonly upstream: Upstream,
  ) {
    this.port = (server.address() as AddressInfo).port;
    this.url = `http://127.0.0.1:${this.port}${upstream.url.pathname.replace(/\/$/, '')}${upstream.url.search}`;
    server.on('connection', (socket) => {
      this.sockets.add(socket);
      socket.on('close', () => this.sockets.delete(socket)).on('error', () => socket.destroy());
    });
  }

  static async open(upstream: Upstream, meter: Meter): Promise<Gateway> {
    // With no timeout, the CLI never sends a request on a connection that is just being closed.
    const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
      forward(request, response, upstream, meter).catch((error: unknown) => fail(response, error));
    });
    server.on('upgrade', (request, socket, head) => {
      import('./forward-socket.js').then(
        ({ forwardSocket }) => forwardSocket(request, socket, head, upstream, meter),
        () => socket.destroy(),
      );
    });
    server.maxConnections = MOST_CONNECTIONS;
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return new Gateway(server, upstream);
  }

  /** Ends the requests in flight too. From here on the stand-ins open nothing. */
  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }
}

/** An answer that has begun is cut off, as it was for the gateway. */
function fail(response: ServerResponse, error: unknown): void {
  if (response.headersSent) return void response.destroy();
  const { status, body } =
    error instanceof Refusal ? error : new Refusal(502, `Bad gateway: ${messageOf(error)}`);
  response.writeHead(status, { 'content-type': 'application/json' }).end(body);
}
