import { lookup } from 'node:dns/promises';
import ipaddr from 'ipaddr.js';
import type { HostEntry } from '../../../config/network-setting.js';

const REGISTRIES = `registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com nodejs.org jsr.io npm.jsr.io
  pypi.org files.pythonhosted.org conda.anaconda.org repo.anaconda.com
  crates.io index.crates.io static.crates.io static.rust-lang.org proxy.golang.org sum.golang.org
  repo.maven.apache.org repo1.maven.org plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org
  rubygems.org index.rubygems.org api.nuget.org packagist.org repo.packagist.org repo.hex.pm pub.dev`.split(
  /\s+/,
);

export type Resolver = (host: string) => Promise<string[]>;

const resolveHost: Resolver = async (host) =>
  (await lookup(host, { all: true })).map(({ address }) => address);

export class AllowList {
  private readonly entries: readonly HostEntry[];

  constructor(
    entries: readonly HostEntry[],
    private readonly resolve: Resolver = resolveHost,
  ) {
    this.entries = entries.flatMap((entry) =>
      entry.host === 'registries' ? REGISTRIES.map((host) => ({ ...entry, host })) : [entry],
    );
  }

  /** Listed ports of the host's own loopback, which no client would send to a proxy. */
  loopbackPorts(): number[] {
    return this.entries.flatMap(({ host, port }) =>
      port && ['localhost', '127.0.0.1'].includes(host) ? [port] : [],
    );
  }

  /**
   * Where to connect for `hostname`, as a URL spells it, or null when it is refused.
   * Under `public` that is the address which was checked, so that a second answer of DNS cannot lead elsewhere.
   */
  async destination(hostname: string, port: number): Promise<string | null> {
    const name = hostname.replace(/\.$/, '');
    const bare = name.replace(/^\[|\]$/g, '');
    const hosts = this.entries
      .filter((entry) => (entry.port ? [entry.port] : [80, 443]).includes(port))
      .map(({ host }) => host);
    const names = (host: string): boolean =>
      host.startsWith('*.') ? name.endsWith(host.slice(1)) : host === name;
    if (hosts.some((host) => host !== 'public' && names(host))) return bare;
    if (!hosts.includes('public')) return null;
    const addresses = await this.resolve(bare).catch(() => []);
    if (!addresses.every((address) => ipaddr.process(address).range() === 'unicast')) return null;
    return addresses.find((address) => !address.includes(':')) ?? addresses[0] ?? null;
  }
}
