import { randomBytes } from 'node:crypto';
import type { Environment } from '../../config/settings.js';
import { SettingsError } from '../../errors/errors.js';
import type { Gateway } from '../../gateway/gateway.js';
import { type Meter, Upstream } from '../../gateway/upstream.js';
import type { ModelGateway } from '../api/model-provider.js';
import { TurnFailure } from '../api/turn-failure.js';
import type { Executor } from '../executor.js';
import { type KeyedProvider, keyedProviders } from './providers.js';

/** How one turn reaches its model without holding a key: a gateway for each provider, and a stand-in for each key. */
export class ModelAccess {
  /** Laid over the variables of the turn's processes. An undefined value withholds one. */
  readonly env: Record<string, string | undefined> = {};
  readonly gateways: Record<string, ModelGateway> = {};
  private readonly listening: Gateway[] = [];

  constructor(private readonly executor: Executor) {}

  get ports(): number[] {
    return this.listening.map(({ port }) => port);
  }

  async open(meter: Meter): Promise<void> {
    const providers = keyedProviders(this.executor);
    for (const name of providers.flatMap(({ keys }) => keys)) {
      this.executor.hold(this.executor.agentVariables[name]);
      this.env[name] = undefined;
    }
    for (const provider of providers) if (provider.url) await this.serve(provider, provider.url, meter);
    if (this.listening.length > 0) Object.assign(this.env, pastTheProxy(this.executor.agentVariables));
  }

  close(): void {
    for (const gateway of this.listening) gateway.close();
  }

  private async serve(provider: KeyedProvider, url: URL, meter: Meter): Promise<void> {
    const { name, urlVariable, headersVariable } = provider;
    const { Gateway } = await import('../../gateway/gateway.js');
    const gateway = await Gateway.open(this.upstreamFor(provider, url), meter);
    this.listening.push(gateway);
    this.gateways[name] = { url: gateway.url, providerUrl: url.href };
    if (urlVariable) this.env[urlVariable] = gateway.url;
    if (headersVariable) this.env[headersVariable] = undefined;
  }

  private upstreamFor({ keys, headers, authorities }: KeyedProvider, url: URL): Upstream {
    const { agentVariables, routes } = this.executor;
    const pairs = keys.map((name) => {
      const standIn = (this.env[name] ??= `stand-in-${randomBytes(24).toString('hex')}`);
      return [standIn, agentVariables[name]?.trim() ?? ''] as const;
    });
    try {
      return new Upstream(url, routes.to(url, authorities), new Map(pairs), headers);
    } catch (error) {
      throw error instanceof SettingsError ? new TurnFailure('misconfigured', error.message) : error;
    }
  }
}

/** The operator's proxy cannot reach this machine's loopback. */
function pastTheProxy(variables: Environment): Environment {
  if (!Object.keys(variables).some((name) => /^(https?|all)_proxy$/i.test(name))) return {};
  const given = (variables.no_proxy || variables.NO_PROXY || '').trim();
  const hosts = given === '*' ? given : [given, '127.0.0.1'].filter(Boolean).join(',');
  return { NO_PROXY: hosts, no_proxy: hosts };
}
