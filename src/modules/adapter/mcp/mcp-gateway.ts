import { randomBytes, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { writeFile } from 'node:fs/promises';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { Injectable } from '@nestjs/common';
import { Log } from '../../logging/log.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { McpServer } from '../api/turn.js';
import type { RunScope } from './run-scope.js';

const KEY_BYTES = 32;
const KEY_MS = 30_000;
const MOST_CONNECTIONS = 16;
/** The agent waits for its tools meanwhile. */
const PERMISSIONS_MS = 5000;
/** The agent's side: it sends the key from a file, since others may see a command line, and joins stdio to the port. */
const BRIDGE = `const [,port,key]=process.argv,s=require('net').connect({port:+port,host:'127.0.0.1',noDelay:true});s.write(require('fs').readFileSync(key));process.stdin.pipe(s).pipe(process.stdout);s.on('close',()=>process.exit())`;

export interface OpenGateway {
  readonly server: McpServer;
  readonly port: number;
  close(): Promise<void>;
}

/** Serves a run's MCP tools on loopback, since a sandbox may refuse all Unix sockets. The key is in the turn's scratch folder. */
@Injectable()
export class McpGateway {
  constructor(
    private readonly client: ControlPlaneClient,
    private readonly log: Log,
  ) {}

  async open(scope: RunScope): Promise<OpenGateway> {
    const sockets = new Set<Socket>();
    // The SDK loads while the agent starts.
    const tools = Promise.all([import('./run-tools.js'), this.permissions(scope)]).then(
      ([{ RunTools }, permissions]) => new RunTools(this.client, scope, permissions),
    );
    const failed = (err: unknown): void => this.log.warn('The MCP server failed', { err });
    tools.catch(failed);

    const key = randomBytes(KEY_BYTES);
    const keyFile = join(scope.scratch, 'mcp.key');
    await writeFile(keyFile, key, { mode: 0o600 });
    const listener = createServer({ noDelay: true }, (socket) => {
      sockets.add(socket);
      socket.on('close', () => sockets.delete(socket)).on('error', () => socket.destroy());
      Promise.all([tools, expectKey(socket, key)])
        .then(([loaded]) => loaded.serve(socket))
        .catch(() => socket.destroy());
    });
    listener.maxConnections = MOST_CONNECTIONS;
    const close = async (): Promise<void> => {
      for (const socket of sockets) socket.destroy();
      await new Promise((closed) => listener.close(closed));
    };
    await once(listener.listen(0, '127.0.0.1').on('error', failed), 'listening');
    const { port } = listener.address() as AddressInfo;
    return {
      server: { name: 'control-plane', command: process.execPath, args: ['-e', BRIDGE, `${port}`, keyFile] },
      port,
      close,
    };
  }

  /** Read for each turn, since a key's permissions can change while the runner runs. */
  private permissions({ lease }: RunScope): Promise<string[] | null> {
    const signal = AbortSignal.any([lease, AbortSignal.timeout(PERMISSIONS_MS)]);
    return this.client.identity.context({}, { signal }).then(
      ({ permissions }) => permissions,
      () => null,
    );
  }
}

async function expectKey(socket: Socket, key: Buffer): Promise<void> {
  await once(socket, 'readable', { signal: AbortSignal.timeout(KEY_MS) });
  const given = socket.read(key.length) as Buffer | null;
  if (given?.length !== key.length || !timingSafeEqual(given, key)) throw new Error('The key is wrong.');
}
