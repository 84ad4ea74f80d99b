import { isPlaceholder } from '../../portability/placeholders.js';
import type { Setting } from '../../portability/setting-values.js';
import { isLoopback } from './local-settings.js';

type Password = Pick<Setting, 'value' | 'index'>;

const IN_URL = /:\/\/([^\s/:@"']{0,100}):([^\s/"']{1,200})@([\w.[\]:-]{1,200})/g;

/** What stands straight before a password, in commands and addresses that take one by its place. */
const BEFORE: readonly RegExp[] = [
  /\bcurl [^\n]{0,200}?(?:-u|--user)[ =]["']?[^\s:"']{1,100}:/,
  /\b(?:mysql|mysqldump|mariadb) (?:[^\n]{0,200}? )?-p["']?/,
  /\b(?:sshpass|(?:docker|podman|helm registry|az) login[^\n]{0,200}?) -p ?["']?/,
  /\bredis-cli [^\n]{0,200}?-a ["']?/,
  /\bConvertTo-SecureString (?:-String )?["']/,
  /\br[ow]community6? (?!public\b|private\b)/,
  /\bgetConnection\((?:(?:"[^"\n]{1,200}"|\w{1,40}), ?){2}"/,
  /\bstats auth [\w-]{1,40}:/,
  /\bCredentials\((?:"[^"\n]{1,100}", ?){1,3}"(?=[^"\n]{1,100}"\))/,
  /\bjdbc:oracle:thin:\w{1,40}\/(?=\S{1,100}@)/,
];
const BY_PLACE = new RegExp(`(?:${BEFORE.map(({ source }) => source).join('|')})([^\\s"']{1,200})`, 'g');
/** The data source name of Go's MySQL driver. */
const BEFORE_TCP = /@tcp\((?<=\w:([^\s:]{1,100})@tcp\()/g;

/** Passwords that no name goes with, unless they are placeholders or for this machine. */
export function unnamedPasswords(
  text: string,
  countsAsRemote = (host: string): boolean => !isLoopback(host),
): Password[] {
  const inUrls = [...text.matchAll(IN_URL)]
    .filter(
      ([, user, password = '', host = '']) =>
        countsAsRemote(host) && password.replace(/\d{1,3}$/, '') !== user,
    )
    .map(({ 2: value = '', index }) => ({ value, index }));
  const byPlace = [...text.matchAll(BY_PLACE), ...text.matchAll(BEFORE_TCP)]
    .filter(({ index }) => !isLoopback(text.slice(index, index + 400).split('\n', 1)[0] ?? ''))
    .map(({ 1: value = '', index }) => ({ value, index }));
  return [...inUrls, ...byPlace].filter(
    ({ value }) => value.length >= 4 && !isPlaceholder(value) && !/^(?:\$[{(]|\{\{)/.test(value),
  );
}
