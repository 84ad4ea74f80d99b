import { BlockList, isIP } from 'node:net';
import { SettingsError } from '../errors/errors.js';
import type { Environment } from './settings.js';

/** The proxy that the usual variables name for `url`. Loopback is never reached through one. */
export function proxyFor(url: URL, environment: Environment): URL | null {
  const read = (name: string): string => (environment[name.toLowerCase()] || environment[name] || '').trim();
  const variable = [url.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY', 'ALL_PROXY'].find(read);
  const exceptions = [
    'localhost',
    '127.0.0.0/8',
    '::1',
    ...read('NO_PROXY')
      .toLowerCase()
      .split(/[\s,]+/),
  ];
  if (!variable || exceptions.some((exception) => covers(exception, url))) return null;
  const address = read(variable).includes('://') ? read(variable) : `http://${read(variable)}`;
  if (/^https?:/i.test(address) && URL.canParse(address)) return new URL(address);
  throw new SettingsError(`${variable} is not usable. It must be an http:// or https:// address.`);
}

function covers(exception: string, url: URL): boolean {
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const [, network = '', bits] = /^(.+)\/(\d{1,3})$/.exec(exception) ?? [];
  if (isIP(network)) return isIP(host) === isIP(network) && inSubnet(host, network, Number(bits));
  const domain = exception.replace(/^\*?\./, '');
  const names = [host, url.hostname, `${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`];
  return (
    exception === '*' ||
    (domain !== '' && names.some((name) => name === domain || name.endsWith(`.${domain}`)))
  );
}

function inSubnet(address: string, network: string, bits: number): boolean {
  const family = isIP(network) === 6 ? 'ipv6' : 'ipv4';
  const subnet = new BlockList();
  subnet.addSubnet(network, Math.min(bits, family === 'ipv6' ? 128 : 32), family);
  return subnet.check(address, family);
}
