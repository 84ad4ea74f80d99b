import { Injectable, type OnApplicationShutdown } from '@nestjs/common';
import { ForgeFailure } from '../adapter/api/forge-api.js';
import type { Forge, ForgeRepository } from '../adapter/api/forge.js';
import { PluginRegistry } from '../adapter/plugin-registry.js';
import { SingleFlight } from '../concurrency/single-flight.js';
import { Settings } from '../config/settings.js';
import { SettingsError } from '../errors/errors.js';
import { RemoteAddress } from '../mirror/remote-address.js';
import { ForgeCredentials } from './forge-credentials.js';
import { ForgeHttp } from './forge-http.js';
import { type ForgeLocation, locate } from './forge-location.js';
import { ForgeTransport } from './forge-transport.js';
import type { RateLimit } from './rate-limit.js';

export interface OpenForge extends ForgeLocation {
  readonly forge: Forge;
  readonly repository: ForgeRepository;
  readonly rateLimit: RateLimit;
}

/** Finds the forge plugin for a repository's address. The repositories of one forge share its cache and rate limit. */
@Injectable()
export class Forges implements OnApplicationShutdown {
  private readonly transport: ForgeTransport;
  private readonly apis = new Map<string, ForgeHttp>();
  private readonly opened = new Map<string, OpenForge>();
  private readonly opening = new SingleFlight<OpenForge>();

  constructor(
    private readonly settings: Settings,
    private readonly plugins: PluginRegistry,
    private readonly credentials: ForgeCredentials,
  ) {
    this.transport = new ForgeTransport(settings.environment);
  }

  /** Throws a `SettingsError` for what the operator must mend, and a `ForgeFailure` while an unknown host is down. */
  async open(repositoryUrl: string): Promise<OpenForge> {
    const address = new RemoteAddress(repositoryUrl);
    const { identity } = address;
    const found =
      this.opened.get(identity) ?? (await this.opening.run(() => this.connect(address), identity));
    this.opened.set(identity, found);
    return found;
  }

  /** By the host of each API that is in use. */
  rateLimits(): [string, RateLimit][] {
    return [...this.apis].map(([url, { rateLimit }]) => [new URL(url).host, rateLimit]);
  }

  onApplicationShutdown(): void {
    this.transport.close();
  }

  private async connect(address: RemoteAddress): Promise<OpenForge> {
    const forge = await this.kindOf(address);
    const location = locate(address, forge, this.settings.forge.apiUrl);
    const api = this.apiAt(location, forge, address);
    return { ...location, forge, repository: await forge.open(api, location.path), rateLimit: api.rateLimit };
  }

  private async kindOf(address: RemoteAddress): Promise<Forge> {
    const { kind, apiUrl, appId } = this.settings.forge;
    if (kind || appId) return this.plugins.forge(kind ?? 'github');
    const forges = this.plugins.forges();
    const known = forges.find(({ hosts }) => hosts?.includes(address.host ?? ''));
    if (known) return known;
    let failure: ForgeFailure | undefined;
    for (const forge of forges) {
      const location = locate(address, forge, apiUrl);
      const api = new ForgeHttp(location.apiUrl, this.credentials.fromToken(address), this.transport);
      try {
        if (await forge.detect?.(api)) return forge;
      } catch (error) {
        if (!(error instanceof ForgeFailure)) throw error;
        if (error.kind === 'unavailable' || error.kind === 'credentials') failure = error;
      }
    }
    const choices = forges.map(({ name }) => name).join(', ');
    throw (
      failure ??
      new SettingsError(
        `The kind of forge at ${address.url} is unknown. Set CONTROL_PLANE_FORGE to one of ${choices}.`,
      )
    );
  }

  private apiAt({ apiUrl, path }: ForgeLocation, forge: Forge, address: RemoteAddress): ForgeHttp {
    const known = this.apis.get(apiUrl);
    if (known) return known;
    const credential = this.settings.forge.appId
      ? this.credentials.fromApp(forge, () => api, path)
      : this.credentials.fromToken(address);
    const api: ForgeHttp = new ForgeHttp(apiUrl, credential, this.transport);
    this.apis.set(apiUrl, api);
    return api;
  }
}
