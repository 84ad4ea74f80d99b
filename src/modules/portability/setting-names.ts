/**
 * What a setting's name says of its value. People choose a `password` or a `secret`, so it can look like anything.
 * A `token` is issued. A `key` is as often a cache's or a column's, so only its value can tell.
 */
export type NameKind = 'password' | 'secret' | 'token' | 'key';

/** A part of every name that has a kind, as regular-expression source. */
export const NAME_HINT =
  'pass|pw|secret|token|key|auth|cred|salt|pepper|psk|pat\\b|access|refresh|bearer|cookie|identified|login|encrypt|honeycomb';

/** Words after the telling one that only say which of several is meant, or how it is written. */
const QUALIFIERS =
  /(?: (?:\d+|prod|production|staging|stage|live|old|new|primary|secondary|value|data|plain|string|base|b|hex|v)){1,4}$/;

/** Labels, switches, cursors, public keys, and the names of secrets that are stored elsewhere. */
const NO_SECRET =
  /\b(?:public|publishable|site|forgot|forgotten|reset|confirm|repeat|show|hide|enter|invalid|incorrect|wrong|missing|change|label|error|use|has|is|allow|require|ask|enable|existing)\b|\b(?:page|next|continuation|sync|cancellation) token$|\b(?:pull|tls|cert) secret$|\b(?:cache|idempotency|partition|project|gpg|host|proxy|fastcgi|uwsgi|grpc|scgi|render|first|second) (?:key|pass)$/;

const KINDS: readonly (readonly [NameKind, RegExp])[] = [
  [
    'password',
    /(?:pass(?:word|wd|phrase|code| phrase| word)|\b(?:require|store|key|db|ssh|smtp|bind|root|admin)?(?:pass|pwd?)|\bpsk|\bmasterauth|\bauthtok|\b(?:cloud|basic|http) auth|\bsymm key|\bauth user info|\bidentified by)$/,
  ],
  ['secret', /(?:secret|secret ?(?:access )?key|(?:signing|encryption|master|shared|jwt) ?key)$/],
  [
    'token',
    /(?:token|(?:api|access|private|license|app|account|auth|subscription) ?key|\b(?:auth|authorization|credentials?|pat|bearer|secret id|honeycomb team))$/,
  ],
  ['key', /(?:key|\b(?:keys|salt|pepper|access|refresh|cookie|tokens|secrets|login|encrypt))$/],
];

/** `dbPassword`, `DB_PASSWORD` and `db.password` are all `db password`. */
export function wordsOf(name: string): string {
  return (name.match(/[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+/g) ?? []).join(' ').toLowerCase();
}

export function kindOfName(name: string): NameKind | null {
  const words = wordsOf(name).replace(QUALIFIERS, '');
  const kind = KINDS.find(([, pattern]) => pattern.test(words))?.[0];
  // In a dotted name or an address, the earlier parts name a host or a section.
  return kind && !NO_SECRET.test(wordsOf(name.slice(name.search(/[^./:]*$/)))) ? kind : null;
}
