import { domainToASCII } from 'node:url';
import { type Kind, list } from './setting-kinds.js';

export interface HostEntry {
  /** A name, `*.` and a domain, an address, `registries` or `public`. */
  readonly host: string;
  /** Null stands for 80 and 443. */
  readonly port: number | null;
}

const ENTRY = /^(\*\.)?([\p{L}\p{N}_-]+(?:\.[\p{L}\p{N}_-]+)*|\[[\da-f:]+\])\.?(?::(\d{1,5}))?$/iu;

export const network: Kind<'open' | readonly HostEntry[]> = {
  expected: 'open, or a list of hosts such as registries,api.example.com,*.example.org:8443',
  parse(value) {
    if (value.toLowerCase() === 'open') return 'open';
    const entries = (list.parse(value) ?? []).map(hostEntry);
    return entries.every((entry) => entry !== null) ? entries : undefined;
  },
};

function hostEntry(word: string): HostEntry | null {
  const [, wildcard = '', name = '', port] = ENTRY.exec(word) ?? [];
  const host = domainToASCII(name);
  if (!host || host === 'open' || Number(port) === 0 || Number(port) > 65535) return null;
  return { host: wildcard + host, port: port ? Number(port) : null };
}
