import { EventEmitter, once } from 'node:events';
import { createServer, type IncomingMessage, request, type Server, type ServerResponse } from 'node:http';
import { connect } from 'node:net';
import { type Duplex, pipeline } from 'node:stream';
import { HttpProxyAgent } from 'http-proxy-agent';
import { HttpsProxyAgent } from 'https-proxy-agent';
import { proxyFor } from '../../../config/proxy.js';
import type { Environment } from '../../../config/settings.js';
import type { AllowList } from './allow-list.js';

const MOST_NAMED = 20;

/** Copies each stream to the other, until both have ended or one fails. */
export function splice(near: Duplex, far: Duplex): void {
  pipeline(near, far, (error) => error && near.destroy());
  pipeline(far, near, (error) => error && far.destroy());
}

/** An HTTP proxy that leads to the listed hosts alone, through the operator's own proxy if there is one. */
export class FilteringProxy {
  readonly server: Server = createServer({ requestTimeout: 0 });
  /** The first hosts that were refused, as an entry of the list would name them. */
  readonly refused = new Set<string>();

  constructor(
    private readonly allowed: AllowList,
    private readonly environment: Environment,
  ) {
    this.server.on(
      'request',
      (asked, answer) => void this.forward(asked, answer).catch(() => answer.destroy()),
    );
    this.server.on('connect', (asked: IncomingMessage, socket: Duplex, head: Buffer) => {
      socket.on('error', () => socket.destroy());
      this.tunnel(asked, socket, head).catch(() => socket.end('HTTP/1.1 502 Bad Gateway\r\n\r\n'));
    });
  }

  private async tunnel(asked: IncomingMessage, near: Duplex, head: Buffer): Promise<void> {
    const url = new URL(`https://${asked.url}`);
    const port = Number(url.port || 443);
    const host = await this.destination(url, port);
    if (!host) return void near.end('HTTP/1.1 403 Not in CONTROL_PLANE_AGENT_NETWORK\r\n\r\n');
    const far = await this.reach(host, port, proxyFor(url, this.environment));
    near.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    far.write(head);
    splice(near, far);
  }

  private async reach(host: string, port: number, proxy: URL | null): Promise<Duplex> {
    if (!proxy) {
      const socket = connect({ host, port, allowHalfOpen: true, noDelay: true });
      return once(socket, 'connect').then(() => socket);
    }
    const agent = new HttpsProxyAgent(proxy);
    // The agent makes the tunnel for a request, of which only the events are used.
    const carrier = new EventEmitter();
    const answered = once(carrier, 'proxyConnect') as Promise<[{ statusCode: number }]>;
    const socket = await agent.connect(carrier as never, { host, port, secureEndpoint: false });
    if ((await answered)[0].statusCode !== 200) throw new Error("The operator's proxy refused the tunnel.");
    return socket;
  }

  private async forward(asked: IncomingMessage, answer: ServerResponse): Promise<void> {
    const url = new URL(asked.url ?? '');
    const port = Number(url.port || 80);
    const host = url.protocol === 'http:' ? await this.destination(url, port) : null;
    if (!host) return void answer.writeHead(403).end(`${url.host} is not in CONTROL_PLANE_AGENT_NETWORK.\n`);
    const proxy = proxyFor(url, this.environment);
    const passed = Object.entries(asked.headers).filter(([name]) => !name.startsWith('proxy-'));
    const onward = request({
      ...{ host, port, method: asked.method, path: url.pathname + url.search },
      headers: { ...Object.fromEntries(passed), host: url.host },
      agent: proxy ? new HttpProxyAgent(proxy) : false,
    });
    answer.on('close', () => onward.destroy());
    asked.pipe(onward.on('error', () => answer.destroy()));
    const [response] = (await once(onward, 'response')) as [IncomingMessage];
    pipeline(response, answer.writeHead(response.statusCode ?? 502, response.rawHeaders), () => undefined);
  }

  private async destination({ hostname }: URL, port: number): Promise<string | null> {
    const host = await this.allowed.destination(hostname, port);
    const name = hostname.slice(0, 253);
    if (!host && this.refused.size < MOST_NAMED)
      this.refused.add([80, 443].includes(port) ? name : `${name}:${port}`);
    return host;
  }
}
