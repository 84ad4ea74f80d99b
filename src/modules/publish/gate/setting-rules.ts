import { looksGenerated } from '../../portability/generated.js';
import { isPlaceholder, isReference } from '../../portability/placeholders.js';
import { wordsOf } from '../../portability/setting-names.js';
import { findSettings, type Setting } from '../../portability/setting-values.js';
import { isProgram, kindOfFile, showsSamples } from './file-kinds.js';
import { readable } from './findings.js';
import { isForLocalUse, isLoopback } from './local-settings.js';
import { isIssued } from './samples.js';
import type { Match } from './secret-rules.js';

const SHORTEST = 4;
/** A SealedSecret's values are encrypted, and start so. */
const SEALED = /^Ag[A-Za-z\d+/]{300}/;
const SENTENCE = /^(?=.* ).*\b(?:the|an?|is|are|for|to|of|or|with|must|be|if|not|password|token|secret)\b/i;
const VERSION = /^(?:[\^~]|[<>]=? ?|workspace:|npm:.*@)?v?\d+\.[\dx]+(?:\.[\dx]+)?(?:$|[ +-])|^[\^~]\d+$/;
/** `app-tls`, `db.credentials`: the name of a secret that is kept elsewhere. */
const NAMES_A_SECRET = /^(?=[a-z][a-z\d./_-]*$).*(?:secret|tls|cert|cred|key|auth|token|config|password)/;
/** In `${DB_PASSWORD:-value}` the fallback is what was written down. */
const FALLBACK = /^\$\{[\w.]+:[-=]?([^?+}][^}]*)\}$/;
/** Checksums and public keys. */
const NO_KEY = /^(?:sha\d+[-:]|pk[_.]|ssh-|age1)/;

const PASSWORD_IN_URL =
  /\b([a-z][a-z\d+]{1,20}):\/\/([^\s/:@"']{0,100}):([^\s/"']{1,200})@([\w.[\]:-]{1,200})/gi;
/** Commands and addresses that take a password by its place. */
const PASSWORD_BY_PLACE =
  /(?:\bcurl [^\n]{0,200}?(?:-u|--user)[ =]["']?[^\s:"']{1,100}:|\b(?:mysql|mysqldump|mariadb) [^\n]{0,200}? -p["']?|\b(?:sshpass|(?:docker|podman|helm registry) login[^\n]{0,200}?) -p ?["']?|\bredis-cli [^\n]{0,200}?-a ["']?|jdbc:oracle:thin:\w{1,40}\/(?=\S{1,100}@)|\b\w{1,40}:(?=[^\s:]{1,100}@tcp\())([^\s"']{1,200})(?!.{0,200}(?:localhost|127\.0\.0\.1))/g;

/** Values under a secret's name, judged by the kind of file that they are in. */
export function secretSettings(text: string, path: string): Match[] {
  const file = kindOfFile(path);
  if (file === 'samples') return [];
  const needsQuotes = isProgram(path);
  const settings = findSettings(text)
    .map(withFallback)
    .filter(({ quoted }) => quoted || !needsQuotes);
  if (file === 'source') return settings.filter(isGeneratedKey).map(matchOf('a generated key'));
  const what = `a secret in a file of ${file}`;
  if (showsSamples(path)) return settings.filter(isGeneratedValue).map(matchOf(what));
  const isSecret = (setting: Setting): boolean =>
    isSecretValue(setting, file === 'credentials') &&
    (setting.kind !== 'password' ||
      (isIssued(setting.value) && setting.value.length >= 16) ||
      !isForLocalUse(text, setting));
  return [...settings.filter(isSecret), ...unnamedPasswords(text)].map(matchOf(what));
}

function isSecretValue(setting: Setting, inCredentials: boolean): boolean {
  const { name, kind, value } = setting;
  if (
    readable(value).length < SHORTEST ||
    isPlaceholder(value) ||
    SENTENCE.test(value) ||
    VERSION.test(value)
  )
    return false;
  if (SEALED.test(value) || isEncodedPlaceholder(value)) return false;
  if (kind === 'password') return true;
  if (kind === 'key') return isKeyMaterial(setting, inCredentials);
  if (value.length < 8 || NAMES_A_SECRET.test(value)) return looksGenerated(value);
  if (inCredentials) return true;
  if (kind === 'secret') return wordsOf(name) !== 'secret' || !/^[A-Za-z]{1,15}$/.test(value);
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

function unnamedPasswords(text: string): Pick<Setting, 'value' | 'index'>[] {
  const inUrls = [...text.matchAll(PASSWORD_IN_URL)]
    .filter(
      ([, , user = '', password = '', host = '']) =>
        !isLoopback(host) && password.replace(/\d{1,3}$/, '') !== user,
    )
    .map(({ 3: value = '', index }) => ({ value, index }));
  const byPlace = [...text.matchAll(PASSWORD_BY_PLACE)]
    .filter(
      ({ 0: whole, index }) => !isLoopback(whole) && !/^[^\s"']/.test(text.charAt(index + whole.length)),
    )
    .map(({ 1: value = '', index }) => ({ value: value.replace(/@(?:tcp\(|\/\/).*/, ''), index }));
  return [...inUrls, ...byPlace].filter(
    ({ value }) => value.length >= SHORTEST && !isPlaceholder(value) && !/^\$[{(]|^\{\{/.test(value),
  );
}

function withFallback(setting: Setting): Setting {
  return { ...setting, value: FALLBACK.exec(setting.value)?.[1] ?? setting.value };
}

function matchOf(what: string): (found: Pick<Setting, 'value' | 'index'>) => Match {
  return ({ value, index }) => ({ index, secret: value, what });
}
