import { isHarmless, isSecretName } from './secret-names.js';

const SHORTEST_GUESS = 8;
const OTHER_SECRET_NAMES = /_(?:KEY|PASS|PWD|PAT|AUTH)$/i;
const URL_USER = /\b([a-z][a-z\d+]{0,20}):\/\/([^\s/:@]*)(?::([^\s/]*))?@/gi;

/** Stock passwords are words that code and prose are full of. Inside a URL they are still redacted. */
const STOCK_PASSWORDS = new Set(['postgres', 'changeme', 'example', 'default', 'testing', 'x-oauth-basic']);

/** The secrets among variables that nobody declared: those named like one, and passwords in URLs. */
export function secretsInEnvironment(environment: Readonly<Record<string, string | undefined>>): string[] {
  return Object.entries(environment).flatMap(([name, raw = '']) => {
    const value = raw.trim();
    return [
      ...(isSecretVariable(name, value) ? [value] : []),
      ...secretsInUrls(value),
      ...secretsInJson(value),
    ];
  });
}

/** The passwords of the URLs in `text`, as written and decoded. A long user name with no password is a token. */
export function secretsInUrls(text: string): string[] {
  return [...text.matchAll(URL_USER)].flatMap(([, scheme = '', user = '', password = '']) => {
    const isOrdinary =
      [scheme, user].includes(password) || STOCK_PASSWORDS.has(password) || isHarmless(password);
    if (!isOrdinary) return [password, percentDecoded(password)];
    return /^http/i.test(scheme) && user.length >= 20 && /\d/.test(user) ? [user] : [];
  });
}

function isSecretVariable(name: string, value: string): boolean {
  if (value.length < SHORTEST_GUESS || isHarmless(value) || STOCK_PASSWORDS.has(value)) return false;
  const isLocation =
    /^(?:~|\.{0,2})\/[\w.-]+(?:\/[\w.-]+)*$/.test(value) &&
    !/[A-Z].*\d|\d.*[A-Z]/.test(value.slice(value.lastIndexOf('/')));
  if (isLocation || /^\w+:\/\//.test(value) || /^(?:en|dis)abled$/i.test(value)) return false;
  if (isSecretName(name)) return true;
  // `…_KEY` also names agents, caches and public keys, so its value must look generated.
  const looksGenerated = /^\S{16,}$/.test(value) && /[A-Za-z\d]{12}/.test(value) && /\d/.test(value);
  return (
    OTHER_SECRET_NAMES.test(name) &&
    !/PUBLIC|GPG|CACHE/i.test(name) &&
    (looksGenerated || /_PASS$/i.test(name))
  );
}

/** A variable may hold the variables of another program, as JSON. */
function secretsInJson(value: string): string[] {
  if (!value.startsWith('{')) return [];
  const pairs = [...value.matchAll(/"(\w+)"\s*:\s*"([^"\\]+)"/g)];
  return pairs
    .filter(([, name = '', text = '']) => isSecretVariable(name, text))
    .map(([, , text = '']) => text);
}

function percentDecoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
