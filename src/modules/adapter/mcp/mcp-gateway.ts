import { once } from 'node:events';
import { open } from 'node:fs/promises';
import { createServer, type Socket } from 'node:net';
import { Injectable } from '@nestjs/common';
import { Log } from '../../logging/log.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { McpServer } from '../api/turn.js';
import type { RunScope } from './run-scope.js';

const SOCKET = 'mcp.sock';
const MOST_CONNECTIONS = 16;
/** The agent waits for its tools meanwhile. */
const PERMISSIONS_MS = 5000;
/** The agent's side: it joins stdio to the socket. A socket's path is short, so both sides name it from its folder. */
const BRIDGE = `process.chdir(process.argv[1]);const s=require('net').connect('${SOCKET}');process.stdin.pipe(s).pipe(process.stdout);s.on('close',()=>process.exit())`;

export interface OpenGateway {
  readonly server: McpServer;
  close(): Promise<void>;
}

/** Serves a run's MCP tools on a socket in its turn's scratch folder. To reach that socket is the only credential. */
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

    const listener = createServer((socket) => {
      sockets.add(socket);
      socket.on('close', () => sockets.delete(socket)).on('error', () => socket.destroy());
      tools.then((loaded) => loaded.serve(socket)).catch(() => socket.destroy());
    });
    listener.maxConnections = MOST_CONNECTIONS;
    const folder = await open(scope.scratch, 'r');
    const close = async (): Promise<void> => {
      for (const socket of sockets) socket.destroy();
      await new Promise((closed) => listener.close(closed));
      await folder.close();
    };
    try {
      await once(listener.listen(`/proc/self/fd/${folder.fd}/${SOCKET}`).on('error', failed), 'listening');
    } catch (error) {
      await close();
      throw error;
    }
    return {
      server: { name: 'control-plane', command: process.execPath, args: ['-e', BRIDGE, scope.scratch] },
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
