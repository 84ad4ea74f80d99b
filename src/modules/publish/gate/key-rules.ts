import { findPrivateKeys } from '../../portability/private-keys.js';
import { decoded, matches } from './matching.js';
import type { Match } from './secret-rules.js';

/** Private keys that are not in PEM. */
const KEYS: readonly RegExp[] = [
  /Private-Lines: \d+\r?\n([A-Za-z\d+/=]{40,})/g,
  /-----BEGIN OpenVPN Static key V1-----\s{1,4}([\da-f]{32})/g,
  /\((?:21:)?(?:protected-)?private-key\s{0,4}\((?:3:)?(?:rsa|ecc|dsa)\s{0,4}(\([^]{60})/g,
  /<RSAKeyValue>[^]{0,4000}?<D>([A-Za-z\d+/=]{40,})/g,
];

/** Binary stores of private keys and passwords, by their first bytes in hexadecimal. */
const STORES: readonly (readonly [string, RegExp])[] = [
  ['a git-crypt key', /^0047495443525950544b4559/],
  ['a KeePass database', /^03d9a29a..fb4bb5/],
  // These two look for a key's entry, so that a store of certificates passes.
  ['a Java key store', /^(?:feedfeed|cececece)000000..0000....0000000[13]/],
  ['a PKCS #12 key store', /^30(?:82....|80)02010330.*?2a864886f70d010c0a010[12]/],
  ['a private key', /^30(?:82....|81..|[0-7].)0201(?:00(?:028[12]|30..06)|0104(?:20|30|42))/],
  ['a Kerberos keytab', /^05020000....000[1-4]00..(?:[45].){2}/],
];

/** `-----BEGIN` and a service account's `{"type": "service_account"`, in base64, perhaps wrapped. */
const ENCODED = /(?:LS0tLS1CRUdJTi|ewogICJ0eXBlIjog|eyJ0eXBlIjo)(?:[A-Za-z\d+/]|\r?\n {0,40}){100,20000}/g;

/** Private keys in base64, which is how kubeconfigs, manifests and CI variables carry them. */
export function encodedKeys(text: string): Match[] {
  return [...text.matchAll(ENCODED)]
    .filter(([encoded]) => findPrivateKeys(decoded(encoded)).some(({ start, end }) => end - start > 100))
    .map(({ 0: secret, index }) => ({ index, secret, what: 'a private key in base64' }));
}

/** Private keys that are not in PEM, and stores of them. */
export function otherKeys(text: string, path: string): Match[] {
  const patterns = text.includes('"kty"') ? [...KEYS, /"[dk]": ?"([\w-]{32,})"/g] : KEYS;
  // Android's debug key has a published password, and projects commit it.
  const store = path.endsWith('debug.keystore') ? undefined : storeIn(text);
  return [
    ...matches(text, patterns, 'a private key'),
    ...(store ? [{ index: 0, secret: text.slice(0, 2000), what: store }] : []),
  ];
}

function storeIn(text: string): string | undefined {
  const start = Buffer.from(text.slice(0, text.startsWith('0') ? 32_768 : 32), 'latin1').toString('hex');
  return STORES.find(([, pattern]) => pattern.test(start))?.[0];
}
