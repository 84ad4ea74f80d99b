import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { SkillFailure } from 'control-plane-agent/plugin';
import ipaddr from 'ipaddr.js';

/** False for loopback, private, link-local and reserved ranges, and for IPv6 forms that can wrap such an address. */
export function isPublicAddress(text: string): boolean {
  const address = ipaddr.process(text);
  return (
    address.range() === 'unicast' &&
    (address.kind() === 'ipv4' || address.match(ipaddr.parseCIDR('2000::/3')))
  );
}

/** The addresses of the URL's host. All must be public, unless the operator lists the host as private. */
export async function checkedAddresses(url: URL, privateHosts: readonly string[]): Promise<LookupAddress[]> {
  const host = bare(url.hostname);
  const addresses = await lookup(host, { all: true });
  if (privateHosts.map(bare).includes(host) || addresses.every(({ address }) => isPublicAddress(address))) {
    return addresses;
  }
  throw new SkillFailure(
    'endpoint_address_forbidden',
    `${host} has an address that is not public. To allow that, list it in CONTROL_PLANE_SKILLS_PRIVATE_HOSTS.`,
  );
}

function bare(host: string): string {
  return host.replace(/^\[|\]$/g, '').toLowerCase();
}
