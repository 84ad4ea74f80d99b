import { isPhrase, looksGenerated } from '../../portability/generated.js';

const COUNTING = /12345|abcde|abc123/i;
const CREDENTIALS = /:\/\/[^\s/:]*:([^\s/]+)@([\w.-]*)/;
const NO_REAL_HOST =
  /^(?:[\w-]*|127\.0\.0\.1|0\.0\.0\.0|(?:[\w-]+\.)*(?:example(?:\.\w+)?|test|invalid|localhost|local)|host\.docker\.internal)$/;
const STOCK_PASSWORD =
  /^(?:(?:my|your|the|db|test|dev|api|access|user|p[a@]ss(?:w[o0]r)?d?|pwd?|secret|token|key|here|admin|root|guest|changeme|example|postgres|foo|bar|x)[-_]?){1,4}\d{0,8}$|^[<[{$%*]/i;

/** What documentation, tests and local set-ups are full of: `ghp_xxxx…`, `xoxb-your-token`, `postgres://app:app1@db`. */
export function isSample(secret: string): boolean {
  if (secret.includes('-----')) return false;
  if (/x{16}|X{16}|\/T0+\/B0+\//.test(secret) || isPhrase(secret) || isStockPassword(secret)) return true;
  const [, password, host = ''] = CREDENTIALS.exec(secret) ?? [];
  if (password === undefined) return false;
  if (secret.includes('://anonymous:')) return !isIssued(password);
  return isStockPassword(password) || (NO_REAL_HOST.test(host) && !isIssued(password));
}

/** For a match that its shape alone does not prove: it must be random, and not counted off the keyboard. */
export function isIssued(secret: string): boolean {
  return looksGenerated(secret) && !COUNTING.test(secret);
}

export function isRealHost(host: string): boolean {
  return !NO_REAL_HOST.test(host.replace(/:\d*$/, ''));
}

function isStockPassword(value: string): boolean {
  return STOCK_PASSWORD.test(value) && !looksGenerated(value);
}
