import { readFile } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type { FleetNode } from '../config/fleet-node.js';
import type { Environment } from '../config/settings.js';
import { HttpTransport, readJson } from '../control-plane/http/transport.js';
import { hasCode } from '../errors/errors.js';
import { RunFailure } from '../errors/failure-table.js';

const POLL_SECONDS = 60;
const SIGNAL_SECONDS = 10;
const SIGNAL_TRIES = 3;
/** The node takes one heartbeat or release a second. */
const THROTTLED_MS = 1000;

export interface NodeAnswer {
  /** 0 when the node could not be reached. */
  readonly status: number;
  readonly body: unknown;
}

/** The calls to a fleet node's listener for test services. */
export class NodeApi {
  private readonly transport: HttpTransport;

  constructor(
    readonly node: FleetNode,
    environment: Environment,
  ) {
    // The node is on the runner's own network, where the host's proxy does not lead.
    const direct = Object.entries(environment).filter(([name]) => !/_proxy$/i.test(name));
    this.transport = new HttpTransport(Object.fromEntries(direct));
  }

  submit(request: object, signal: AbortSignal): Promise<NodeAnswer> {
    return this.send('POST', '', POLL_SECONDS, signal, request);
  }

  /** The node holds its answer back while the request is pending. */
  poll(id: string, signal: AbortSignal): Promise<NodeAnswer> {
    return this.send('GET', `/${encodeURIComponent(id)}?wait=${POLL_SECONDS}`, POLL_SECONDS + 15, signal);
  }

  /** Answers the status, and never rejects. */
  async signal(id: string, kind: 'heartbeat' | 'release'): Promise<number> {
    for (let tries = 1; ; tries++) {
      const status = await this.send('POST', `/${encodeURIComponent(id)}/${kind}`, SIGNAL_SECONDS).then(
        (answer) => answer.status,
        () => 0,
      );
      if (status !== 429 || tries === SIGNAL_TRIES) return status;
      await sleep(THROTTLED_MS);
    }
  }

  close(): void {
    this.transport.close();
  }

  private async send(
    method: string,
    path: string,
    seconds: number,
    signal?: AbortSignal,
    json?: object,
  ): Promise<NodeAnswer> {
    const url = new URL(`${this.node.url}/api/v1/service-requests${path}`);
    const headers = {
      authorization: `Bearer ${await readToken(this.node)}`,
      ...(json && { 'content-type': 'application/json' }),
    };
    try {
      return await this.transport.send(
        { method, url, headers, body: json && JSON.stringify(json), timeoutMs: seconds * 1000, signal },
        async (response) => ({ status: response.statusCode ?? 0, body: await readJson(response) }),
      );
    } catch (error) {
      if (hasCode(error, 'unreachable')) return { status: 0, body: null };
      throw error;
    }
  }
}

/** It is read for each call, since the node may replace it. */
export async function readToken({ tokenFile }: FleetNode): Promise<string> {
  const token = (await readFile(tokenFile, 'utf8').catch(() => '')).trim();
  if (/^[!-~]+$/.test(token)) return token;
  throw new RunFailure(
    'test_services_not_offered',
    'The file that FLEET_SERVICES_TOKEN_FILE names cannot be read, or holds no token.',
  );
}
