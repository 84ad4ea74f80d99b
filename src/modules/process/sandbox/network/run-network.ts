import { once } from 'node:events';
import { type FileHandle, mkdtemp, open, rm } from 'node:fs/promises';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { join } from 'node:path';
import type { HostEntry } from '../../../config/network-setting.js';
import type { Environment } from '../../../config/settings.js';
import type { Log } from '../../../logging/log.js';
import { descriptorPath } from '../../linux/process-table.js';
import type { PrivateNetwork } from '../sandbox.js';
import { AllowList } from './allow-list.js';
import { FilteringProxy, splice } from './filtering-proxy.js';

/** Above the ports that Linux gives out by itself, so that no service of the daemon's has it. */
const PROXY_PORT = 63128;
const MOST_CONNECTIONS = 512;

interface NetworkPlan {
  readonly entries: readonly HostEntry[];
  readonly environment: Environment;
  /** The daemon's own services for this process. */
  readonly ports: readonly number[];
  readonly parent: string;
  readonly log: Log;
}

/** The daemon's side of one process's private network: the proxy, and the loopback ports that it may reach. */
export class RunNetwork implements PrivateNetwork {
  private readonly servers = new Map<number, Server>();
  private readonly sockets = new Set<Socket>();

  private constructor(
    readonly folder: string,
    private readonly handle: FileHandle,
    private readonly proxy: FilteringProxy,
    private readonly log: Log,
  ) {}

  static async open({ entries, environment, ports, parent, log }: NetworkPlan): Promise<RunNetwork> {
    const allowed = new AllowList(entries);
    const proxy = new FilteringProxy(allowed, environment);
    const folder = await mkdtemp(join(parent, 'network-'));
    const network = new RunNetwork(folder, await open(folder, 'r'), proxy, log);
    try {
      await network.serve(PROXY_PORT, proxy.server);
      for (const port of new Set([...ports, ...allowed.loopbackPorts()])) {
        const onward = { host: '127.0.0.1', port, allowHalfOpen: true, noDelay: true };
        await network.serve(
          port,
          createServer({ allowHalfOpen: true }, (near) => splice(near, connect(onward))),
        );
      }
    } catch (error) {
      await network.close();
      throw error;
    }
    return network;
  }

  get ports(): number[] {
    return [...this.servers.keys()];
  }

  /** What points the usual clients at the proxy. */
  variables({ JAVA_TOOL_OPTIONS = '' }: Environment): Environment {
    const address = `http://127.0.0.1:${PROXY_PORT}`;
    const common = {
      HTTP_PROXY: address,
      HTTPS_PROXY: address,
      ALL_PROXY: address,
      NO_PROXY: 'localhost,127.0.0.1,::1',
    };
    const java = ['http', 'https'].map(
      (scheme) => `-D${scheme}.proxyHost=127.0.0.1 -D${scheme}.proxyPort=${PROXY_PORT}`,
    );
    return {
      ...common,
      ...Object.fromEntries(Object.entries(common).map(([name, value]) => [name.toLowerCase(), value])),
      NODE_USE_ENV_PROXY: '1',
      JAVA_TOOL_OPTIONS: [JAVA_TOOL_OPTIONS, ...java, '-Daether.connector.http.useSystemProperties=true']
        .join(' ')
        .trim(),
    };
  }

  denials(): string[] {
    const hosts = [...this.proxy.refused].join(', ');
    return hosts
      ? [
          `The sandbox refused connections to ${hosts}. To allow a host, add it to CONTROL_PLANE_AGENT_NETWORK.`,
        ]
      : [];
  }

  async close(): Promise<void> {
    for (const socket of this.sockets) socket.destroy();
    await Promise.all(
      [...this.servers.values()].map((server) => new Promise((closed) => server.close(closed))),
    );
    await this.handle.close();
    await rm(this.folder, { recursive: true, force: true });
  }

  private async serve(port: number, server: Server): Promise<void> {
    this.servers.set(port, server);
    server.maxConnections = MOST_CONNECTIONS;
    server.on('error', (err) => this.log.warn("A run's network failed", { err }));
    server.on('connection', (socket) =>
      this.sockets.add(socket.on('close', () => this.sockets.delete(socket))),
    );
    // A socket's path is short, so it is named from its open folder.
    await once(server.listen(`${descriptorPath(this.handle.fd)}/${port}`), 'listening');
  }
}
