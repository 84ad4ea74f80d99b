import { looksGenerated } from './generated.js';
import { isHarmless } from './secret-names.js';
import { SECRET_MARK, type Span } from './spans.js';

// Each pattern consumes the whole run that it looks at, or has a short bound, so that none backtracks far.
// The long bounds keep a run of many megabytes from overflowing the matcher's stack.

/** A token starts after a separator, a written escape such as `\n` or `%20`, or a colour code. */
const START = String.raw`(?<=^|[^A-Za-z\d]|\\[nrt]|%[\dA-F]{2}|\[[\d;]{0,12}m)`;

interface TokenPattern {
  /** Its last group, or else the whole match, is the secret. */
  readonly pattern: RegExp;
  readonly confirm?: (secret: string) => boolean;
}

const PREFIXED: readonly TokenPattern[] = [
  // A GitHub App's token, whose JWT has dots in it.
  { pattern: /ghs_\d{1,20}_[\w-]{8,65536}(?:\.[\w-]{1,65536}){0,2}/g },
  {
    pattern:
      /(?:gh[pousr]_|github_pat_|glpat-|iam_pat_|xox[a-z]-|xapp-\d-|sk-ant-|sk-proj-|[sr]k_live_|pypi-AgE)[\w-]{8,65536}/g,
  },
  {
    pattern:
      /(?:npm_|hf_|AIza|shp[a-z]{2}_|do[opr]_v1_|lin_api_|gsk_|xai-|hvs\.|whsec_|y0_|AGE-SECRET-KEY-1)[\w-]{30,65536}/g,
    confirm: looksRandom,
  },
  { pattern: /(?:GOCSPX-|dckr_pat_|glrt-|gldt-)[\w-]{20,65536}/g, confirm: looksRandom },
  // SendGrid's and Telegram's.
  { pattern: /SG\.[\w-]{22}\.[\w-]{43}|\b\d{8,10}:AA[\w-]{32,34}/g },
  { pattern: /(?:AKIA|ASIA)[A-Z\d]{16}(?![A-Za-z\d])/g },
  // Short prefixes also begin ordinary names, such as `sk-learn-docs` and `cp_checkpoint`.
  {
    pattern: new RegExp(String.raw`(?=sk-|cp_)${START}(?:sk-|cp_)[\w-]{8,65536}`, 'g'),
    confirm: looksRandom,
  },
];

/** A password, and a token that stands as the user. */
const IN_URLS: readonly TokenPattern[] = [
  { pattern: /:\/\/[^\s/:"'<>]{0,256}:([^\s/"<>]{1,1024})@/g, confirm: isNoPlaceholder },
  { pattern: /:\/\/([\w-]{20,1024})(?::x-oauth-basic|:)?@/g, confirm: looksRandom },
];

const PATTERNS: readonly TokenPattern[] = [
  ...PREFIXED,
  ...IN_URLS,
  { pattern: /eyJ[\w-]{8,65536}(?:\.[\w-]+){0,4}/g, confirm: (jwt) => jwt.includes('.') },
  { pattern: /hooks\.slack\.com\/services\/([\w/]{20,65536})/g },
  { pattern: /Bearer[ \t]{1,8}([\w.~+/=-]{12,65536})/g, confirm: looksRandom },
  // `…_KEY` also names caches and columns, so here the value must tell.
  {
    pattern: /(?:_KEY(?:_BASE)?|_PAT|AccountKey)(?<!PUBLIC_KEY)=["']?((?:base64:)?[\w+/=-]{20,65536})/g,
    confirm: looksGenerated,
  },
  // Passwords that only their place gives away: in a call of curl, in a .netrc, and in XML settings.
  {
    pattern: /curl [^\n]{0,256}?(?:-u|--user)[ =]["']?[^\s:"']{0,256}:([^\s"']+)/g,
    confirm: isNoPlaceholder,
  },
  { pattern: /machine \S{1,256} login \S{1,256} password (\S+)/g, confirm: isNoPlaceholder },
  { pattern: /<(?:password|passphrase|secret|token|apiKey)>([^<\n]+)(?=<\/)/gi, confirm: isNoPlaceholder },
];

/** Finds secrets by their own shape: prefixed tokens, JWTs and passwords in URLs. */
export function findTokens(text: string): Span[] {
  return findAll(PATTERNS, text);
}

/** Those of them that an issuer's prefix gives away. */
export function findPrefixedTokens(text: string): Span[] {
  return findAll(PREFIXED, text);
}

/** Those of them that stand before the `@` of a URL. */
export function findUrlCredentials(text: string): Span[] {
  return findAll(IN_URLS, text);
}

function findAll(patterns: readonly TokenPattern[], text: string): Span[] {
  const spans: Span[] = [];
  for (const { pattern, confirm } of patterns) {
    for (const match of text.matchAll(pattern)) {
      const secret = match[1] ?? match[0];
      const start =
        match.index +
        match[0].lastIndexOf(secret, match[0].length - secret.length - (match[0].endsWith('@') ? 1 : 0));
      if (confirm?.(secret) ?? true) spans.push({ start, end: start + secret.length, mark: SECRET_MARK });
    }
  }
  return spans;
}

function isNoPlaceholder(value: string): boolean {
  return !isHarmless(value);
}

/** Whether some part is too long or too mixed to be a word. */
function looksRandom(token: string): boolean {
  return token
    .split(/[_-]/)
    .some((part) => part.length >= 20 || (part.length >= 8 && /\d|[a-z][A-Z]{2}/.test(part)));
}
