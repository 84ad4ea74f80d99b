import { kindOfName, NAME_HINT, type NameKind } from './setting-names.js';

/** A value under a name that may be a secret's. */
export interface Setting {
  readonly name: string;
  readonly kind: NameKind;
  readonly value: string;
  /** Where the value starts. */
  readonly index: number;
  /** In a program, a value with no quotes is an expression. */
  readonly quoted: boolean;
}

type Value = Pick<Setting, 'value' | 'index' | 'quoted'>;

const LONGEST_NAME = 100;
/** A shorter value may hold the next name, as a connection string does. A longer one is read once. */
const LONGEST_REREAD = 400;

/** What stands between a name and its value. The first that fits is taken. */
const SIGNS = {
  /** `name: A` then `value: b`, in YAML, JSON, XML attributes and property lists; Terraform's and ARM's blocks. */
  paired:
    /["']?(?:,?\s{1,80}|,|\s{0,8}:?\s{0,8}\{(?:\s{0,40}(?:type|description|sensitive)\b[^\n]{0,200}\n){0,3}\s{0,80})["']?(?:value|default|defaultValue|ParameterValue)["']?[ \t]{0,20}[:=][ \t]{0,8}/iy,
  element:
    /(?:(?:<\/(?:key|name))?>\s{0,80}<(?:string|[vV]alue)|["']?(?: [\w:-]{1,30}="[^"\n]{0,80}"){0,3})>(?:<!\[CDATA\[)?(?=[^<]{1,4096}<\/)/y,
  block: /["']?:[ \t]{1,8}[|>][+-]?\r?\n[ \t]{1,80}/y,
  assigned:
    /=(?=[=>][^\s"'])|(?:\\?["'])?[\])]?(?::[ ]?(?:str|string|String|SecretStr)(?= ?=))?[ \t]{0,40}(?:=>|[:?]=|\|\||\?\?|\?:|=(?!=)|:(?!:))[ \t]{0,40}(?:\[(?=["']))?/y,
  /** `define('NAME', 'value')`, and the fallback in `env('NAME', 'value')`. */
  argument: /["'],[ \t]{0,40}(?:default ?[=:] ?)?(?=["'])/y,
  spaced: /["']?[ \t]{1,40}|\((?=["'])/y,
};

const QUOTED =
  /[bru@]?(?:"((?:[^"\\\n]|\\.){0,8192})"|'((?:[^'\\\n]|\\.|''){0,8192})')|\\"([^"\\\n]{0,8192})\\"/y;
const REST_OF_LINE = /[^\r\n]{1,8192}/y;
const INLINE = /(?:\$?\{\{?[^}\n]{0,200}\}\}?|[^\s"'`;&,}<\\]){1,8192}/y;
const ELEMENT_TEXT = /[^<]{1,4096}/y;
const LINE_START = /(?:^|\n)(?:\xEF\xBB\xBF|\uFEFF)?[ \t]*(?:- +|export +|ENV +|ARG +|set +)?["']?$/;

/**
 * Finds named values in any of the usual syntaxes: dotenv, INI, properties, YAML, JSON, TOML, HCL, XML, directives,
 * flags, connection strings and a program's literals. No parser would do, since the text may be a part of a file,
 * a template, or one format inside another.
 */
export function findSettings(text: string): Setting[] {
  const settings = findByHost(text);
  const hints = new RegExp(String.raw`(?:identified by|${NAME_HINT})[\w.-]{0,${LONGEST_NAME}}`, 'gi');
  for (let hint = hints.exec(text); hint; hint = hints.exec(text)) {
    const end = hints.lastIndex;
    if (!/["'\\\s:=<>\])(]/.test(text.charAt(end))) continue;
    const start = nameStart(text, hint.index);
    const name = text.slice(start, end);
    const kind = kindOfName(name);
    const found = kind && valueAfter(text, name, start);
    if (!found) continue;
    settings.push({ name, kind, ...withoutScheme(found) });
    if (found.value.length > LONGEST_REREAD) hints.lastIndex = found.index + found.value.length;
  }
  return settings;
}

/** Bundler and Composer name a credential after its host. */
function findByHost(text: string): Setting[] {
  const pattern =
    /(?:\bBUNDLE_\w{1,80}__[A-Z]{2,10}: "?(?:[^\s:"]{1,80}:)?|"(?:git(?:hub|lab)-(?:oauth|token)|bearer)":\s{0,8}\{\s{0,40}"[\w.-]{1,80}": ?")([^\s"]{12,400})/g;
  return [...text.matchAll(pattern)]
    .filter(([whole]) => !/^BUNDLE_(?:BUILD|MIRROR|LOCAL|GEM)__/.test(whole))
    .map(({ 0: whole, 1: value = '', index }) => ({
      name: 'token',
      kind: 'token',
      value,
      index: index + whole.length - value.length,
      quoted: true,
    }));
}

function nameStart(text: string, from: number): number {
  let start = from;
  while (from - start < LONGEST_NAME && /[\w.-]/.test(text.charAt(start - 1))) start--;
  return start;
}

function valueAfter(text: string, name: string, start: number): Value | null {
  const end = start + name.length;
  const before = text.slice(Math.max(0, start - 120), start);
  // Inside a template's braces all is code.
  if (/\{[{%][- ][^}\n]*$/.test(before)) return null;
  // npm puts the registry's address before the name.
  const startsLine = LINE_START.test(before.replace(/\/\/\S*:$/, ''));
  for (const [form, sign] of Object.entries(SIGNS)) {
    const { length } = readAt(sign, text, end)?.[0] ?? '';
    if (length === 0) continue;
    const at = end + length;
    if (form === 'element') return before.endsWith('</') ? null : elementText(text, at);
    if (form === 'argument' && !/\( ?["']$/.test(before)) return null;
    // In `"Password: " + x` and `- "PASSWORD=x"` the quote before the name is still open.
    const openQuote = /["'\\]/.test(text.charAt(end)) ? undefined : /["']$/.exec(before)?.[0];
    if (openQuote && form !== 'spaced') return text[at] === openQuote ? null : inQuotes(text, at, openQuote);
    const quoted = openQuote ? null : quotedValue(text, at);
    if (quoted) return quoted;
    if (form === 'spaced') return directiveValue(text, at, startsLine, name, before);
    return startsLine || form !== 'assigned' ? lineValue(text, at) : inlineValue(text, at);
  }
  return null;
}

function quotedValue(text: string, at: number): Value | null {
  const match = readAt(QUOTED, text, at);
  if (!match) return null;
  const value = match[1] ?? match[2] ?? match[3] ?? '';
  return { value, index: at + match[0].search(/["']/) + 1, quoted: true };
}

function inQuotes(text: string, index: number, quote: string): Value {
  const [value = ''] = (readAt(REST_OF_LINE, text, index)?.[0] ?? '').split(quote, 1);
  return { value: value.replace(/;[\w ]{2,30}=.*/, ''), index, quoted: true };
}

function lineValue(text: string, index: number): Value {
  const [value = ''] = (readAt(REST_OF_LINE, text, index)?.[0] ?? '').split(
    /[ \t](?:#|\\$|[A-Z_]{3,40}=)/,
    1,
  );
  return { value: value.trimEnd().replace(/(?<=^(?:\w+|[[{][\]}])),$/, ''), index, quoted: false };
}

function inlineValue(text: string, index: number): Value {
  // After `;`, `?` or `&` it is a part of a connection string, and so a literal in any language.
  const quoted = /[;?&]\w{1,40}=$/.test(text.slice(Math.max(0, index - 42), index));
  const delimited =
    quoted && /^[^;"'\s]{1,200}?(?=[;"']|<\/|\r?\n|$)/.exec(text.slice(index, index + 201))?.[0];
  const value = delimited ? delimited.replace(/&\w{2,30}=.*/, '') : readAt(INLINE, text, index)?.[0];
  return { value: value ?? '', index, quoted };
}

/** `requirepass x`, `--password x`, and `login a password x`. Anywhere else a space joins the words of a sentence. */
function directiveValue(
  text: string,
  at: number,
  startsLine: boolean,
  name: string,
  before: string,
): Value | null {
  const word = readAt(/\S{1,8192}/y, text, at)?.[0] ?? '';
  const isFlag = name.startsWith('--') && !word.startsWith('-');
  const endsLine = readAt(/[ \t]{0,40}(?:\r?\n|$|#)/y, text, at + word.length) !== null;
  if (!isFlag && !(startsLine && endsLine) && !/\b(?:login|machine) \S+\s+$/.test(before)) return null;
  return { value: isFlag ? word.replace(/["',\]]+$/, '') : word.replace(/;$/, ''), index: at, quoted: false };
}

function elementText(text: string, at: number): Value {
  const content = (readAt(ELEMENT_TEXT, text, at)?.[0] ?? '').replace(/\]\]>$/, '');
  return { value: content.trim(), index: at + content.length - content.trimStart().length, quoted: true };
}

function withoutScheme(found: Value): Value {
  const { length } = /^(?:bearer|basic|token) +/i.exec(found.value)?.[0] ?? '';
  return { ...found, value: found.value.slice(length), index: found.index + length };
}

function readAt(sticky: RegExp, text: string, position: number): RegExpExecArray | null {
  sticky.lastIndex = position;
  return sticky.exec(text);
}
