import { secretsInUrls } from './environment-secrets.js';
import { looksGenerated } from './generated.js';
import { isPlaceholder } from './placeholders.js';
import { findPrivateKeys } from './private-keys.js';
import { kindOfName, wordsOf } from './setting-names.js';
import { findSettings, type Setting } from './setting-values.js';
import { findPrefixedTokens } from './token-patterns.js';

/** What is mounted beside secrets, and stands in ordinary code too. */
const PUBLIC_FILE =
  /\b(?:namespace|user|username|login|name|host|hostname|port|database|email|region|bucket|id|pub|hosts)$/;

/** The credentials among a file's settings: named values, passwords in URLs, tokens and private keys. */
export function secretsInSettings(text: string): string[] {
  const named = findSettings(text).filter(isWorthHolding);
  const shaped = [...findPrefixedTokens(text), ...findPrivateKeys(text)];
  return [
    ...named.flatMap((setting) => [setting.value, ...decoded(setting)]),
    ...shaped.map(({ start, end }) => unescaped(text.slice(start, end))),
    ...secretsInUrls(text),
  ];
}

/** The credentials in a file that exists to hold one. It may be the bare value, a key, or settings. */
export function secretsInSecretFile(text: string, fileName: string): string[] {
  const content = text.trim();
  const inSettings = secretsInSettings(content);
  if (/^(?:\{\s*"|-----BEGIN |ssh-|ecdsa-)/.test(content)) return inSettings;
  if (content.includes('\n')) {
    const lines = content.split('\n').map((line) => line.trim());
    return [...inSettings, ...lines.filter((line) => /^[\w+/.~-]+=*$/.test(line) && looksGenerated(line))];
  }
  return isBareSecret(content, fileName) ? [content, ...inSettings] : inSettings;
}

function isBareSecret(value: string, fileName: string): boolean {
  // A webhook's address is itself the secret.
  if (/^\w+:\/\//.test(value)) return !value.includes('@') && value.split(/[/?=]/).some(looksGenerated);
  if (looksGenerated(value)) return !PUBLIC_FILE.test(wordsOf(fileName)) || kindOfName(fileName) !== null;
  if (isStock(value)) return false;
  return kindOfName(fileName) !== null || (!PUBLIC_FILE.test(wordsOf(fileName)) && !isWord(value));
}

function isWorthHolding({ name, kind, value }: Setting): boolean {
  // Git's setting of this name is a key's id, which is public.
  if (/^signingkey$/i.test(name) && /^(?:0x)?[\dA-F]{8,40}!?$|^(?:key::|ssh-)/i.test(value)) return false;
  if (kind === 'key') return looksGenerated(value) && !isPlaceholder(value);
  return !isPlaceholder(value) && !isWord(value) && (kind === 'password' || !/^[\d.]+,?$/.test(value));
}

/** A held value is replaced wherever it stands and holds every push that has it, so it must not be a mere word. */
function isWord(value: string): boolean {
  return /^[A-Z]?[a-z]{0,11}$/.test(value);
}

function isStock(value: string): boolean {
  return /^[A-Za-z]+$/.test(value) && isPlaceholder(value);
}

/** npm and Docker store `user:password`, or the password, in base64. XML, JSON and TOML escape some signs. */
function decoded({ name, value }: Setting): string[] {
  const plain = Buffer.from(value, 'base64').toString('latin1');
  if (!/(?:auth|^_password|ident)$/i.test(name) || !/^[ -~]+$/.test(plain)) return [unescaped(value)];
  return [plain.slice(plain.indexOf(':') + 1)].filter((password) => !isWord(password));
}

function unescaped(value: string): string {
  const entities: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'" };
  return value
    .replace(/\\(["\\/n])/g, (_whole, sign: string) => (sign === 'n' ? '\n' : sign))
    .replace(/&(amp|lt|gt|quot|apos);/g, (whole, name: string) => entities[name] ?? whole);
}
