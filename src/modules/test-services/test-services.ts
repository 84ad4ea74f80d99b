import { setTimeout as sleep } from 'node:timers/promises';
import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { fleetNodeOf } from '../config/fleet-node.js';
import { Profile } from '../config/profile.js';
import type { RunnerFile, TestService } from '../config/runner-file.js';
import { Settings } from '../config/settings.js';
import { RunFailure } from '../errors/failure-table.js';
import { Log } from '../logging/log.js';
import { Secrets } from '../portability/secrets.js';
import { type Forward, forward, untilListening } from './connections.js';
import { type Endpoint, unavailable } from './node-answers.js';
import { NodeApi } from './node-api.js';
import { ServiceRequest, WAIT_SECONDS } from './service-request.js';

/** Beyond the node's own limit, so that its answer comes first. */
const DEADLINE_SECONDS = WAIT_SECONDS + 90;
const TURN_POLL_MS = 250;
/** A later attempt may push what an earlier one wrote, so a password stays masked after its run. */
const KEPT_PASSWORDS = 100;

/** What a run's processes need to reach its services. */
export interface HeldServices {
  readonly env: Readonly<Record<string, string>>;
  /** Loopback ports that the sandbox must let through. */
  readonly ports: readonly number[];
  /** It never rejects. */
  release(): Promise<void>;
}

export const NO_SERVICES: HeldServices = { env: {}, ports: [], release: () => Promise.resolve() };

/** Gets the `services` of `.agents/runner.yaml` from the fleet node. */
@Injectable()
export class TestServices implements OnApplicationShutdown {
  private readonly api: NodeApi | null;
  private readonly passwords = new Set<string>();
  /** The node knows a runner and not its runs, so two at once might share a database. They take turns. */
  private holder: ServiceRequest | null = null;

  constructor(
    private readonly settings: Settings,
    profile: Profile,
    private readonly secrets: Secrets,
    private readonly log: Log,
  ) {
    const node = fleetNodeOf(settings, profile);
    this.api = node && new NodeApi(node, settings.environment);
  }

  onApplicationShutdown(): void {
    this.api?.close();
  }

  /** When it throws, nothing is left to release. */
  async hold({ services }: Pick<RunnerFile, 'services'>, signal: AbortSignal): Promise<HeldServices> {
    if (services.size === 0 || this.settings.runner.services === 'host') return NO_SERVICES;
    if (!this.api) throw notOffered([...services.keys()]);
    const request = new ServiceRequest(this.api, services, this.log);
    const forwards: Forward[] = [];
    const release = async (): Promise<void> => {
      for (const each of forwards) each.close();
      await request.release();
      if (this.holder === request) this.holder = null;
    };
    try {
      const env: Record<string, string> = {};
      for (const [name, endpoint] of await this.endpoints(request, signal)) {
        this.mask(endpoint);
        await untilListening(name, endpoint, signal);
        const near = this.settings.agent.network === 'open' ? null : await forward(endpoint);
        if (near) forwards.push(near);
        const reached = near ? { ...endpoint, host: '127.0.0.1', port: near.port } : endpoint;
        Object.assign(env, variablesOf(services.get(name), reached));
      }
      return { env, ports: forwards.map(({ port }) => port), release };
    } catch (error) {
      await release();
      signal.throwIfAborted();
      throw error;
    }
  }

  private async endpoints(request: ServiceRequest, stop: AbortSignal): Promise<Map<string, Endpoint>> {
    const deadline = AbortSignal.timeout(DEADLINE_SECONDS * 1000);
    const signal = AbortSignal.any([stop, deadline]);
    this.log.info('Waiting for test services');
    try {
      while (this.holder) await sleep(TURN_POLL_MS, null, { signal });
      this.holder = request;
      return await request.ready(signal);
    } catch (error) {
      if (!deadline.aborted) throw error;
      const cause = this.holder === request ? 'the fleet node gave none' : 'another run has kept them';
      throw unavailable(`${cause} for ${DEADLINE_SECONDS} s`);
    }
  }

  private mask({ password, user, database }: Endpoint): void {
    // One such as "postgres" is no secret, and the gate would hold every commit that has the word.
    if (password === user || password === database) return;
    this.secrets.add(password);
    this.passwords.delete(password);
    this.passwords.add(password);
    for (const old of [...this.passwords].slice(0, -KEPT_PASSWORDS)) {
      this.passwords.delete(old);
      this.secrets.forget(old);
    }
  }
}

function variablesOf(service: TestService | undefined, endpoint: Endpoint): Record<string, string> {
  const filled = (text: string): string =>
    text.replace(/\{\{|\}\}|\{(\w+)\}/g, (braces, name?: keyof Endpoint) =>
      name ? String(endpoint[name]) : braces.slice(1),
    );
  return Object.fromEntries([...(service?.env ?? [])].map(([name, text]) => [name, filled(text)]));
}

function notOffered(names: readonly string[]): RunFailure {
  return new RunFailure(
    'test_services_not_offered',
    `.agents/runner.yaml declares test services (${names.join(', ')}), and this runner offers none. ` +
      'Run it on a fleet node that sets FLEET_SERVICES_URL, or provide them on the host and set CONTROL_PLANE_AGENT_SERVICES=host.',
  );
}
