import { once } from 'node:events';
import { createServer, request as forward } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface SeenRequest {
  method: string;
  path: string;
  authorization?: string;
  /** Unset until it is answered. */
  status?: number;
}

/** `lose` lets the forge act and drops its answer. An object is an answer in the forge's place. */
export type Fault = 'lose' | { status: number; headers?: Record<string, string>; body?: object };

/** A proxy on loopback that records the requests to a forge's API, and spoils those that a test chooses. */
export async function startFront(port: number) {
  const server = createServer((request, response) => {
    const { method = 'GET', url: path = '', headers } = request;
    const seen: SeenRequest = { method, path, authorization: headers.authorization };
    if (path.startsWith('/api/')) front.requests.push(seen);
    const fault = front.fault?.(seen);
    if (typeof fault === 'object') {
      seen.status = fault.status;
      response.writeHead(fault.status, { 'content-type': 'application/json', ...fault.headers });
      return void response.end(JSON.stringify(fault.body ?? {}));
    }
    const onward = forward({ host: '127.0.0.1', port, method, path, headers }, (answer) => {
      seen.status = answer.statusCode;
      if (fault) answer.resume().on('end', () => response.destroy());
      else answer.pipe(response.writeHead(answer.statusCode!, answer.headers));
    });
    request.pipe(onward.on('error', () => response.destroy()));
    // The forge would else wait for ever for the rest of what a killed client was sending.
    request.on('close', () => request.complete || onward.destroy());
  }).listen(0, '127.0.0.1');
  // A test that blocks on git would else send its next request just as the idle connection is closed.
  server.keepAliveTimeout = 0;
  await once(server, 'listening');
  const front = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests: [] as SeenRequest[],
    /** Is asked about git's requests too. */
    fault: undefined as ((request: SeenRequest) => Fault | undefined) | undefined,
    close: () => void server.close().closeAllConnections(),
  };
  return front;
}

export type Front = Awaited<ReturnType<typeof startFront>>;
