import { isHarmless, isPasswordName, SECRET_NAME_END } from './secret-names.js';
import { SECRET_MARK, type Span } from './spans.js';

const NAME_AND_SIGN = new RegExp(
  String.raw`(${SECRET_NAME_END}|_pass|_pwd)((?:\\{0,3}["'])?\]?[ \t]{0,32}(?::=|=>|[:=])[ \t]{0,32}|[ \t])`,
  'gi',
);
const OPENING_QUOTE = /\\{0,3}["'`]/y;
const SCHEME = /(?:bearer|basic|token|digest)[ \t]{1,8}/iy;
const BARE_VALUE = /[^\s"'`\\,;&<>()[\]{}]*(?:(?<=\w-)>[\w.-]*){0,16}/y;
const SHELL_VALUE = /[^\s"'`\\]*/y;
const LINE_END = /[ \t]{0,32}(?:\r?\n|\\n|$)/y;
const NAME_OR_MEMBER =
  /^[!*&@:#+-]{0,2}[A-Za-z_$]+(?:\d{1,3}[A-Z][A-Za-z]+)?[!?]?(?:(?:\??\.|->|::)[\w$]+[!?]?){0,16}[.:]?$/;

/** A switch, a small constant, or the `?message` of `${PASSWORD:?message}`. */
const CONSTANT = /^(?:[01yn]|0x[\da-fA-F]{1,8}|\?[a-z]+)$/;

interface Assignment {
  readonly text: string;
  /** The whole identifier, with any leading dashes or `?`. */
  readonly name: string;
  readonly sign: string;
  readonly valueAt: number;
}

/** Finds secrets by the name that they are given: `"password": "x"`, `API_TOKEN=x`, `--token x`. */
export function findAssignedSecrets(text: string): Span[] {
  const spans: Span[] = [];
  let readUpTo = 0;
  for (const { 0: whole, 1: ending = '', 2: sign = '', index } of text.matchAll(NAME_AND_SIGN)) {
    if (index < readUpTo) continue;
    const before = text.slice(Math.max(0, index - 64), index);
    const name = nameStart(before) + ending;
    const isFlagOrSigned = sign.trim() !== '' || name.startsWith('--');
    const isTernaryBranch = /^["'] :/.test(sign) && /\? ["'][\w -]*$/.test(before);
    if (!isFlagOrSigned || isTernaryBranch) continue;
    const assignment = { text, name, sign, valueAt: index + whole.length };
    const { start, end, secret } = quotedValue(assignment) ?? bareValue(assignment);
    if (secret) spans.push({ start, end, mark: SECRET_MARK });
    // A short harmless value may itself be the next name, as in `secret: token=…`.
    if (secret || end - start > 256) readUpTo = end;
  }
  return spans;
}

interface Value {
  readonly start: number;
  readonly end: number;
  readonly secret: boolean;
}

function quotedValue({ text, name, valueAt }: Assignment): Value | null {
  const quote = readAt(OPENING_QUOTE, text, valueAt);
  if (!quote) return null;
  const start = valueAt + quote.length + readAt(SCHEME, text, valueAt + quote.length).length;
  let end = start;
  while (end < text.length && text[end] !== '\n' && !text.startsWith(quote, end)) {
    end += text[end] === '\\' && text[end + 1] !== '\n' ? 2 : 1;
  }
  end = Math.min(end, text.length);
  const value = text.slice(start, end);
  // In `log("token: " + token)` the quote closes a string, and code follows it.
  const isCode = /^(?:\s*[+,;)]\s|\s*[,;)]+\s*$|\s[.%|<]|\)[.;])/.test(value);
  const longEnough = isPasswordName(name) || value.length >= 4;
  return { start, end, secret: longEnough && !isCode && !isHarmless(value) };
}

function bareValue({ text, name, sign, valueAt }: Assignment): Value {
  const scheme = readAt(SCHEME, text, valueAt);
  const start = valueAt + scheme.length;
  const isVariable = sign === '=' && /^(?:--|[A-Z][A-Z\d_]*$)/.test(name);
  const value = readAt(isVariable ? SHELL_VALUE : BARE_VALUE, text, start);
  const end = start + value.length;
  const verdict = (secret: boolean): Value => ({ start, end, secret });

  if (value.length < (isVariable ? 1 : 4) || isHarmless(value) || /^[=>:/]/.test(value))
    return verdict(false);
  if (CONSTANT.test(value)) return verdict(false);
  if (isVariable || /^[?&]/.test(name)) return verdict(true);
  if (/^[([<]/.test(text.charAt(end))) return verdict(false);
  if (/^[\d.]+$/.test(value)) return verdict(isPasswordName(name) || value.length >= 12);
  if (!NAME_OR_MEMBER.test(value)) return verdict(!/^\p{L}+(?:['’-]\p{L}+){0,3}[.!?:]?$/u.test(value));
  // What is left reads as a word or a variable, so only its place can tell.
  if (
    !/^[A-Za-z]+$/.test(value) ||
    /[,;)]/.test(text.charAt(end)) ||
    /pass|secret$|token|key|cred/i.test(value)
  ) {
    return verdict(false);
  }
  const endsLine = end === text.length || readAt(LINE_END, text, end) !== '';
  const isSetting =
    endsLine && sign.startsWith(':') && (scheme !== '' || (isPasswordName(name) && /^[a-z]+$/.test(value)));
  return verdict(sign === '=' || isSetting || (scheme !== '' && value.length >= 16));
}

function nameStart(before: string): string {
  let start = before.length;
  while (start > 0 && /[\w-]/.test(before.charAt(start - 1))) start--;
  return before.slice(/[?&]/.test(before.charAt(start - 1)) ? start - 1 : start);
}

function readAt(sticky: RegExp, text: string, position: number): string {
  sticky.lastIndex = position;
  return sticky.exec(text)?.[0] ?? '';
}
