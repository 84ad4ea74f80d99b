import { expect, it } from 'vitest';
import { network } from '../../../../src/modules/config/network-setting.js';
import { AllowList } from '../../../../src/modules/process/sandbox/network/allow-list.js';

/** Nothing is looked up or connected to: the list only answers where it would go. */
const destination = (list: string, host: string, port: number, addresses: string[] = []) =>
  new AllowList(network.parse(list) as never, async () => addresses).destination(host, port);

it.each([
  ['API.Example.com', 'api.example.com', 443, true],
  ['api.example.com', 'api.example.com.', 80, true],
  ['api.example.com', 'api.example.com', 22, false],
  ['api.example.com:8443', 'api.example.com', 8443, true],
  ['api.example.com:8443', 'api.example.com', 443, false],
  ['example.com', 'api.example.com', 443, false],
  ['*.example.com', 'a.b.example.com', 443, true],
  ['*.example.com', 'badexample.com', 443, false],
  ['registries', 'pypi.org', 443, true],
  ['registries', 'registries', 443, false],
  ['public', 'public', 443, false],
])('%s, asked for %s:%i, says %s', async (list, host, port, allowed) => {
  expect((await destination(list, host, port)) !== null).toBe(allowed);
});

it('lets public lead only to the public address that it checked', async () => {
  expect(await destination('public', 'a.example', 443, ['93.184.215.14'])).toBe('93.184.215.14');
  for (const address of [
    '127.0.0.1',
    '10.0.0.1',
    '169.254.0.1',
    '100.64.0.1',
    '0.0.0.0',
    '::1',
    '::ffff:10.0.0.1',
    'fd00::1',
  ])
    expect(await destination('public', 'a.example', 443, ['93.184.215.14', address])).toBeNull();
});

it.each(['https://example.com', 'example.com/path', 'open,example.com', '*', 'example.com:99999'])(
  'refuses the setting %s',
  (text) => {
    expect(network.parse(text)).toBeUndefined();
  },
);
