import { looksGenerated } from '../../portability/generated.js';
import { isPlaceholder } from '../../portability/placeholders.js';
import { kindOfName } from '../../portability/setting-names.js';
import { findSettings } from '../../portability/setting-values.js';
import { showsSamples } from './file-kinds.js';
import { otherKeys } from './key-rules.js';
import { isLoopback } from './local-settings.js';
import { decoded, matches } from './matching.js';
import type { Match } from './secret-rules.js';

/** Files whose whole content is one secret, by their name or their folder's. */
const BARE_SECRET_FILE =
  /(?:^|\/)(?:(?:[^/]*[._-])?(?:token|secret|pass|passwd|password|passphrase|(?:api)?key|keyfile|cookie)(?:\.txt)?|\.?secrets?\/[\w-]+(?:\.txt)?)$/i;

/** Formats that tell a credential by its place, and by no name. The first group is the secret. */
const BY_PLACE: readonly (readonly [RegExp, RegExp])[] = [
  [/pgpass(?:\.conf)?$/, /^(?!#|localhost:|127\.0\.0\.1:)(?:[^:\n]{1,200}:){4}([^\r\n]+)/gm],
  [/(?:htpasswd|htdigest|(?:^|\/)shadow|passwd-s3fs)$/, /^[\w.@-]{1,100}:(?:[\w ]{1,60}:)?([^\s:]{8,})/gm],
  [/(?:^|\/)(?:auth|login|userpass|credentials)\.txt$/, /^[\w.@-]{1,100}\r?\n([^\r\n]{6,100})\s{0,4}$/g],
  [/(?:hardhat|truffle)[.-]config\.\w+$/, /accounts: ?\[\s{0,40}["'`](?:0x)?([\da-f]{64})/g],
  [/(?:chap|pap)-secrets$/, /^[^\s#]{1,100}[ \t]{1,40}\S{1,100}[ \t]{1,40}"?([^\s"]{4,})/gm],
  // One account on each line.
  [/\.(?:secrets|passwords?|passwd)$/, /^[\w.@-]{1,100}(?::|[ \t]{1,40})([^\s:=]\S{3,200})\r?$/gm],
  [/resource\.cfg$/, /^\$USER\d{1,3}\$=([^\r\n]{8,})/gm],
  [/(?:keypair|wallet|(?:^|\/)id)\.json$/, /^(\[(?:\d{1,3}, ?){63}\d{1,3}\])/g],
  [/userlist\.txt$/, /^"[^"\n]{1,100}" "([^"\n]+)"/gm],
  [/sasl_passwd$/, /^[^\s#]{1,200}[ \t]{1,40}[^\s:]{1,100}:(\S+)/gm],
  [/(?:accessKeys|credentials)\.csv$/i, /,([A-Za-z\d+/]{40})(?=,|\r?$)/gm],
  [/cookies?(?:\.txt|\.?jar)$/i, /^\S{1,200}\t(?:TRUE|FALSE)\t(?:[^\t\n]{0,200}\t){4}(\S{16,})/gm],
];

const ORDINARY_ENTRY =
  /(?:id|user|name|login|host|server|port|ur[il]|address|ip|domain|endpoint|e?mail|database|db|schema|region|zone|bucket|project|account|env|environment|stage|type|mode|driver|dialect|adapter|provider|version|path|file|dir|tude|description)$/i;

/** Credentials that a file's format gives away. */
export function secretFormats(text: string, path: string): Match[] {
  if (showsSamples(path)) return [];
  const places = BY_PLACE.filter(([name]) => name.test(path)).map(([, pattern]) => pattern);
  return [
    ...matches(text, places, 'a password').filter(({ secret }) => !isPlaceholder(secret)),
    ...otherKeys(text, path),
    ...(/"httpOnly": ?true/.test(text) ? savedCookies(text) : []),
    ...bareSecret(text, path),
    ...listedSecrets(text, path),
    ...kubernetesSecrets(text),
  ];
}

function bareSecret(text: string, path: string): Match[] {
  if (text.length > 4096 || !BARE_SECRET_FILE.test(path) || /(?:pub|public)[._-]?key/i.test(path)) return [];
  const content = text.replace(/^\xEF\xBB\xBF/, '').trim();
  const isOneValue = /^[^\r\n]{6,}$/.test(content) || /^[A-Za-z\d+/=\r\n]{64,}$/.test(content);
  if (!isOneValue || isPlaceholder(content) || /^(?:ssh-|ecdsa-|#[! ]|\.\.?\/)/.test(content)) return [];
  return [{ index: 0, secret: content, what: 'a secret as its whole content' }];
}

/** A browser's saved session. */
function savedCookies(text: string): Match[] {
  const values = matches(text, [/"value": ?"([^"\s]{20,4096})"/g], 'a session cookie');
  return values.filter(({ secret }) => looksGenerated(secret));
}

/** In a plain list of secrets each entry is named after what it opens, so any name may have one. */
function listedSecrets(text: string, path: string): Match[] {
  const isList = /(?:^|\/)\.?(?:secrets|passwords)(?:\.\w+)?\.(?:ya?ml|toml|json|ini|properties)$/i.test(
    path,
  );
  if (!isList || /^[ \t]{0,40}(?:- |"?(?:apiVersion|sops|jobs|\$schema)"?:)|\{\{/m.test(text)) return [];
  const entries = text.matchAll(/^[ \t]{0,40}"?([\w.-]{1,100})"? ?[:=] ?["']?(\S{8,200}?)["']?,?\r?$/gm);
  return [...entries]
    .filter(
      ([, name = '', value = '']) => !kindOfName(name) && !ORDINARY_ENTRY.test(name) && !isPlaceholder(value),
    )
    .map(({ 2: secret = '', index }) => ({ index, secret, what: 'an entry in a list of secrets' }));
}

/** Every value of a Secret is one, whatever its key, unless the key or the value plainly says otherwise. */
function kubernetesSecrets(text: string): Match[] {
  const isSecret = /\bkind"?: ?["']?Secret\b/;
  if (!isSecret.test(text)) return [];
  const entries = /^[ \t]{1,40}"?([\w.-]{1,100})"?: {1,8}["']?([^\r\n]{4,}?)["']?,?\r?$/gm;
  const blocks = /^( {0,40})"?(data|stringData)"?:(?: \{)?\r?\n(?:\1[ \t][^\n]*\n?|\r?\n){1,500}/gm;
  const found: Match[] = [];
  let offset = 0;
  for (const document of text.split(/^(?=---)/m)) {
    for (const block of isSecret.test(document) ? document.matchAll(blocks) : []) {
      for (const { 1: key = '', 2: secret = '', index } of block[0].matchAll(entries)) {
        const isEncoded = block[2] === 'data' && /^[A-Za-z\d+/]+=*$/.test(secret);
        if (isSecretEntry(key, isEncoded ? decoded(secret).trim() : secret))
          found.push({ index: offset + block.index + index, secret, what: 'a value of a Kubernetes Secret' });
      }
    }
    offset += document.length;
  }
  return found;
}

function isSecretEntry(key: string, value: string): boolean {
  const [, password, host = ''] = /:\/\/[^\s/:]{0,100}:([^\s/]{1,200})@(\S{1,200})/.exec(value) ?? [];
  if (password) return !isPlaceholder(password) && !isLoopback(host);
  if (findSettings(value).some((inner) => inner.kind !== 'key' && !isPlaceholder(inner.value))) return true;
  if (isPlaceholder(value) || /^-----BEGIN (?:CERTIFICATE|PUBLIC)/.test(value)) return false;
  return kindOfName(key) !== null || (looksGenerated(value) && !ORDINARY_ENTRY.test(key));
}
