import { fromRaw } from '../../git/raw-paths.js';
import { looksGenerated } from '../../portability/generated.js';
import { isPlaceholder, isReference } from '../../portability/placeholders.js';
import { wordsOf } from '../../portability/setting-names.js';
import { findSettings, type Setting } from '../../portability/setting-values.js';
import { isProgram, kindOfFile, onlyDescribes, showsSamples } from './file-kinds.js';
import { hasAccountBeside, isForLocalUse } from './local-settings.js';
import { isIssued, isRealHost } from './samples.js';
import type { Match } from './secret-rules.js';
import { unnamedPasswords } from './unnamed-passwords.js';

const SHORTEST = 4;
/** Reading a password's surroundings is the slow step, so a file full of passwords is held without it. */
const MOST_EXCUSES = 200;
/** A SealedSecret's values are encrypted, and start so. */
const SEALED = /^Ag[A-Za-z\d+/]{300}/;
const SENTENCE = /^(?=.* ).*\b(?:the|an?|is|are|for|to|of|or|with|must|be|if|not|password|token|secret)\b/i;
const VERSION = /^(?:[\^~]|[<>]=? ?|workspace:|npm:.*@)?v?\d+\.[\dx]+(?:\.[\dx]+)?(?:$|[ +-])|^[\^~]\d+$/;
/** `app-tls`, `db.credentials`: the name of a secret that is kept elsewhere. */
const NAMES_A_SECRET = /^(?=[a-z][a-z\d./_-]*$).*(?:secret|tls|cert|cred|key|auth|token|config|password)/;
/** In `${DB_PASSWORD:-value}` the fallback is what was written down. */
const FALLBACK = /^\$\{[\w.]+:[-=]?([^?+}][^}]*)\}$/;
/** Checksums, public keys, and labels such as `kubernetes.io/os`. */
const NO_KEY = /^(?:sha\d+[-:]|pk[_.]|ssh-|age1|[a-z\d.-]+\.[a-z]+\/)/;

/** `db_pass`, `SMTP_PASSWORD`: the password of a service, and not of a form or a user's record. */
const OF_A_SERVICE =
  /\b(?:db|database|sql|mysql|pg|postgres|mongo|redis|smtp|mail|imap|s?ftp|ssh|ldap|mqtt|wifi|proxy|root|admin|keystore)\b/;

/** Values under a secret's name, judged by the kind of file that they are in. */
export function secretSettings(text: string, path: string): Match[] {
  const file = kindOfFile(path);
  if (file === 'samples') return [];
  const needsQuotes = isProgram(path);
  const settings = findSettings(text)
    .map(withFallback)
    .filter(({ quoted }) => quoted || !needsQuotes);
  let excusesLeft = MOST_EXCUSES;
  const isInUse = (setting: Setting): boolean =>
    isSecretValue(setting, file === 'credentials') && (excusesLeft-- <= 0 || !isLocalPassword(text, setting));

  if (file === 'source') {
    const isCode = ({ index }: Pick<Setting, 'index'>): boolean =>
      !onlyDescribes(path) && !isInComment(text, index);
    const logins = settings.filter(
      (setting) => isLoginInCode(text, setting) && isCode(setting) && isInUse(setting),
    );
    const unnamed = needsQuotes ? unnamedPasswords(text, isRealHost).filter(isCode) : [];
    return [...settings.filter(isGeneratedKey), ...logins, ...unnamed].map(matchOf('a key or password'));
  }
  const held = showsSamples(path)
    ? settings.filter(isGeneratedValue)
    : [...settings.filter(isInUse), ...unnamedPasswords(text)];
  return held.map(matchOf(`a secret in a file of ${file}`));
}

/** A long generated password is held even for this machine: nobody makes one for a sample. */
function isLocalPassword(text: string, setting: Setting): boolean {
  const { kind, value } = setting;
  return kind === 'password' && !(value.length >= 16 && isIssued(value)) && isForLocalUse(text, setting);
}

/** Comments show how a function is called, with made-up passwords. */
function isInComment(text: string, index: number): boolean {
  return /\n[ \t]*(?:\*|\/\/|#(?!define))[^\n]*$/.test(text.slice(Math.max(0, index - 200), index));
}

/** A literal that logs in somewhere: its name is a service's, or a user's name or a host is given beside it. */
function isLoginInCode(text: string, setting: Setting): boolean {
  const { name, kind, value, quoted } = setting;
  if (kind !== 'password' || !quoted || !/^\S{8,100}$/.test(value)) return false;
  if (/^[A-Za-z_.:#-]+$/.test(value) && /pass|pwd/i.test(value)) return false;
  return OF_A_SERVICE.test(wordsOf(name)) || hasAccountBeside(text, setting);
}

function isSecretValue(setting: Setting, inCredentials: boolean): boolean {
  const { name, kind, value } = setting;
  if (
    [...fromRaw(value.slice(0, 20))].length < SHORTEST ||
    isPlaceholder(value) ||
    SENTENCE.test(value) ||
    VERSION.test(value)
  )
    return false;
  if (SEALED.test(value) || isEncodedPlaceholder(value)) return false;
  // The shell's working directory, in the output of `env`.
  if (kind === 'password') return !(name === 'PWD' && value.startsWith('/'));
  if (kind === 'key') return isKeyMaterial(setting, inCredentials);
  if (value.length < 8 || NAMES_A_SECRET.test(value)) return looksGenerated(value);
  if (inCredentials) return true;
  if (kind === 'secret') return wordsOf(name) !== 'secret' || !/^[A-Za-z]{1,15}$/.test(value);
  // A `token` is also a lexer's or a model's, but an API key is nothing else.
  if (/key$/i.test(name)) return !/^[A-Z]?[a-z]+(?:(?:[ ._-][A-Z]?|[A-Z])[a-z]{2,})*$/.test(value);
  return /^\S+$/.test(value) && (looksGenerated(value) || (/\d/.test(value) && /[A-Za-z]/.test(value)));
}

function isEncodedPlaceholder(value: string): boolean {
  const plain = /^[A-Za-z\d+/]{6,80}={0,2}$/.test(value)
    ? Buffer.from(value, 'base64').toString('latin1')
    : '';
  return /^[ -~]{4,}\n?$/.test(plain) && isPlaceholder(plain.trim());
}

/** A bare `key` in configuration is mostly an entry's id, which may well be a hash or a UUID. */
function isKeyMaterial({ name, value }: Setting, inCredentials: boolean): boolean {
  if (value.length < 16 || NO_KEY.test(value) || !looksGenerated(value)) return false;
  if (inCredentials || /salt$/i.test(name)) return true;
  const isId = /^[\da-f-]+$/i.test(value) && wordsOf(name) === 'key';
  return !isId && (/^[\w+/=:.-]+$/.test(value) || /^[A-Z_]+$/.test(name));
}

function isGeneratedValue({ value }: Setting): boolean {
  return isIssued(value) && !isPlaceholder(value) && !NO_KEY.test(value) && !SENTENCE.test(value);
}

/** In source, hashes and ids have one case of letters, and pass. */
function isGeneratedKey({ kind, value }: Setting): boolean {
  const shape = kind === 'token' ? /^[\w+/-]{24,200}={0,2}$/ : /^[!-~]{16,200}$/;
  const isMixed = [/[a-z]/, /[A-Z]/, /\d/].every((sort) => sort.test(value));
  return kind !== 'key' && shape.test(value) && isMixed && isIssued(value) && !isReference(value);
}

function withFallback(setting: Setting): Setting {
  return { ...setting, value: FALLBACK.exec(setting.value)?.[1] ?? setting.value };
}

function matchOf(what: string): (found: Pick<Setting, 'value' | 'index'>) => Match {
  return ({ value, index }) => ({ index, secret: value, what });
}
