import { once } from 'node:events';
import { createServer, request } from 'node:http';
import type { AddressInfo } from 'node:net';

/** A reverse proxy on loopback that serves `target` under the path `/cpa`, and can play a bad network. */
export async function startProxy() {
  const proxy = {
    target: '',
    /** `cut` drops each connection, `lose` drops the answer to a POST, and `freeze` says nothing. */
    fault: null as 'cut' | 'lose' | 'freeze' | null,
    port: 0,
    close: () => void server.close().closeAllConnections(),
  };
  const server = createServer((incoming, answer) => {
    const { method, headers, url = '' } = incoming;
    if (proxy.fault === 'cut') return void answer.destroy();
    if (proxy.fault === 'freeze') return;
    if (!url.startsWith('/cpa/')) return void answer.writeHead(404).end();
    const onward = request(proxy.target + url.slice('/cpa'.length), { method, headers }, (response) => {
      if (proxy.fault === 'lose' && method === 'POST') return void (response.resume(), answer.destroy());
      response.pipe(answer.writeHead(response.statusCode!, response.headers));
    });
    incoming.pipe(
      onward.on('error', () => (answer.headersSent ? answer.destroy() : answer.writeHead(502).end())),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  proxy.port = (server.address() as AddressInfo).port;
  return proxy;
}
