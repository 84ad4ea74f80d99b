import { setTimeout as sleep } from 'node:timers/promises';
import type { Log } from '../logging/log.js';
import { type Endpoint, endpointsIn, failureOf, requestIn, type Wanted } from './node-answers.js';
import type { NodeApi } from './node-api.js';

/** How long the node may take to start the services. */
export const WAIT_SECONDS = 600;
/** The node keeps them for five minutes after each. */
const HEARTBEAT_MS = 60_000;
const PAUSE_MS = 1000;

/** One request to the node, from asking to letting go. */
export class ServiceRequest {
  /** Null while the node has nothing to keep for it. */
  private id: string | null = null;
  private heartbeats: NodeJS.Timeout | undefined;

  constructor(
    private readonly api: NodeApi,
    private readonly wanted: Wanted,
    private readonly log: Log,
  ) {}

  /** Waits until the services are ready or `signal` aborts, and from then on keeps them. */
  async ready(signal: AbortSignal): Promise<Map<string, Endpoint>> {
    const { api, wanted } = this;
    const { agentKey, replica } = api.node;
    const services = Object.fromEntries([...wanted].map(([name, { template }]) => [name, { template }]));
    for (;;) {
      const { id } = this;
      const answer = await (id === null
        ? api.submit({ agentKey, replica, services, waitSeconds: WAIT_SECONDS }, signal)
        : api.poll(id, signal));
      // A node that has restarted has forgotten the request.
      if (id !== null && answer.status === 404) this.id = null;
      else if (![0, 429, 502, 503, 504].includes(answer.status)) {
        const request = requestIn(answer, api.node, id, wanted);
        const failure = failureOf(request, wanted);
        this.id = failure ? null : request.requestId;
        if (failure) throw failure;
        if (request.status !== 'pending') {
          this.heartbeats = setInterval(() => void this.keep(request.requestId), HEARTBEAT_MS).unref();
          return endpointsIn(request, wanted);
        }
        if (id === null) continue;
      }
      await sleep(PAUSE_MS, null, { signal });
    }
  }

  /** Before the services are ready, it withdraws the request. It never rejects. */
  async release(): Promise<void> {
    const { id } = this;
    this.id = null;
    clearInterval(this.heartbeats);
    const status = id === null ? null : await this.api.signal(id, 'release');
    if (status !== null && status !== 202 && status !== 404)
      this.log.warn('The test services could not be released', { status });
  }

  /** The services stay up for a while even when the node has forgotten them, so the run goes on. */
  private async keep(id: string): Promise<void> {
    const status = await this.api.signal(id, 'heartbeat');
    if (status === 404) clearInterval(this.heartbeats);
    if (status !== 202)
      this.log.warn('The fleet node did not confirm that it keeps the test services', { status });
  }
}
