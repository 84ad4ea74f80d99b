import { isPlaceholder } from '../../portability/placeholders.js';
import type { Setting } from '../../portability/setting-values.js';
import { isLoopback } from './local-settings.js';

type Password = Pick<Setting, 'value' | 'index'>;

const IN_URL = /:\/\/([^\s/:@"']{0,100}):([^\s/"']{1,200})@([\w.[\]:-]{1,200})/g;

/** The flag with which each family of commands takes a password. */
const FLAGS: readonly (readonly [commands: string, flag: string])[] = [
  ['mysql(?:dump|admin|import)?|mariadb(?:-dump)?', '-p'],
  [
    'sshpass|(?:docker|podman|helm registry|az|oc|cf) login|mongo(?:sh|dump|restore|export|import)?|cqlsh|cypher-shell',
    '-p ?',
  ],
  ['sqlcmd|bcp|osql|ipmitool|mosquitto_[ps]ub', '-P ?'],
  ['ldap(?:search|add|modify|delete|whoami)', '-w '],
  ['redis-cli', '-a '],
  ['curl|lftp', `(?:-u|--user)[ =]["']?[^\\s:,"']{1,100}[:,]`],
  ['smbclient|rpcclient', `-U ["']?[^\\s%"']{1,100}%`],
  ['sqlplus|sqlldr|expdp|impdp|rman', String.raw`\w{1,40}/(?=\S{1,100}@)`],
];

const TEXT = String.raw`["'][^"'\n]{1,200}["'], ?`;
const ARGUMENT = String.raw`(?:${TEXT}|\$?\w{1,40}, ?)`;

/** What stands straight before a password, in commands, calls and directives that take one by its place. */
const BEFORE: readonly string[] = [
  ...FLAGS.map(([commands, flag]) => String.raw`\b(?:${commands}) (?:[^\n|;&]{0,200}? )?${flag}["']?`),
  String.raw`\becho (?:-n )?["']?[\w-]{1,40}:(?=\S{1,200} ?\| ?(?:sudo )?chpasswd)`,
  String.raw`\becho (?:-n )?["']?(?=\S{1,200} ?\|[^\n|]{0,200}?(?:--password-stdin|--with-token|passwd --stdin|sudo -S|kinit))`,
  String.raw`\bConvertTo-SecureString (?:-String )?["']`,
  // Calls that take a user and a password, and those that take a host or a database before them.
  String.raw`(?:\.login|\bauth ?= ?|[bB]asic_?[aA]uth|DigestAuth|NetworkCredential)\(${TEXT}["']`,
  String.raw`\b(?:getConnection|mysqli?_connect|new (?:mysqli|Sequelize)|PlainAuth)\(${ARGUMENT}${ARGUMENT}["']`,
  String.raw`\bCredentials\((?:"[^"\n]{1,100}", ?){1,3}"(?=[^"\n]{1,100}"\))`,
  String.raw`\br[ow]community6? (?!public\b|private\b)`,
  String.raw`\bstats auth [\w-]{1,40}:`,
  String.raw`\buser [\w-]{1,40} on [^\n>]{0,100}>`,
  String.raw`\b(?:enable|username [\w-]{1,40}(?: privilege \d{1,2})?) (?:password|secret) [07] `,
  String.raw`\bjdbc:oracle:thin:\w{1,40}/(?=\S{1,100}@)`,
];
const BY_PLACE = new RegExp(`(?:${BEFORE.join('|')})([^\\s"']{1,200})`, 'g');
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
    // Oracle's tools join the database to the password.
    .map(({ 0: whole, 1: value = '', index }) => ({
      value: whole.endsWith(`/${value}`) ? value.replace(/@[^@]*$/, '') : value,
      index,
    }));
  return [...inUrls, ...byPlace].filter(
    ({ value }) => value.length >= 4 && !isPlaceholder(value) && !/^(?:\$[{(]|\{\{)/.test(value),
  );
}
