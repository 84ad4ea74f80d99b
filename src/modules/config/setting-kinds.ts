import { homedir } from 'node:os';
import { resolve } from 'node:path';
import bytes from 'bytes';
import { split } from 'shlex';
import { parseJson } from '../validation/parse-json.js';

/** How one variable's text becomes a value. `parse` answers `undefined` for text that it refuses. */
export interface Kind<Value> {
  /** Completes the sentence "It must be …". */
  readonly expected: string;
  parse(text: string): Value | undefined;
}

const ON: readonly string[] = ['1', 'true', 'yes', 'on'];
const OFF: readonly string[] = ['0', 'false', 'no', 'off'];

export const text: Kind<string> = { expected: 'text', parse: (value) => value };

export const toggle: Kind<boolean> = {
  expected: '1/0, true/false, yes/no or on/off',
  parse(value) {
    const word = value.toLowerCase();
    return ON.includes(word) || (OFF.includes(word) ? false : undefined);
  },
};

export const path: Kind<string> = { expected: 'a path', parse: absolutePath };

export const list: Kind<readonly string[]> = {
  expected: 'a list separated by commas or spaces',
  parse: (value) => value.split(/[\s,]+/).filter(Boolean),
};

export const size: Kind<number> = {
  expected: 'a size such as 500MB or 20GB',
  parse(value) {
    const plain = value.replace(/([kmgt])i?b?$/i, '$1b');
    return /^\d+(\.\d+)? *([kmgt]?b)?$/i.test(plain) ? (bytes.parse(plain) ?? undefined) : undefined;
  },
};

export const httpUrl: Kind<string> = {
  expected: 'an http:// or https:// address with no password, query or fragment',
  parse(value) {
    const url = URL.parse(value);
    const usable = url && /^https?:$/.test(url.protocol) && !url.username && !url.search && !url.hash;
    return usable ? url.href.replace(/\/$/, '') : undefined;
  },
};

/** A webhook's address may hold its credentials anywhere. */
export const webhookUrl: Kind<string> = {
  expected: 'an http:// or https:// address',
  parse: (value) => (/^https?:$/.test(URL.parse(value)?.protocol ?? '') ? value : undefined),
};

export const jsonObject: Kind<Readonly<Record<string, unknown>>> = {
  expected: 'a JSON object',
  parse(value) {
    const parsed = parseJson(value);
    return parsed?.constructor === Object ? (parsed as Record<string, unknown>) : undefined;
  },
};

export const commandLine: Kind<string> = {
  expected: 'a command, with its quotes closed',
  parse(value) {
    try {
      return split(value)[0] ? value : undefined;
    } catch {
      return undefined;
    }
  },
};

export function integer(min: number, max: number): Kind<number> {
  return bounded(/^\d+$/, min, max, `a whole number from ${min} to ${max}`);
}

export function seconds(min = 0, max = 604_800): Kind<number> {
  return bounded(/^\d*\.?\d+$/, min, max, `a number of seconds from ${min} to ${max}`);
}

export const dollars: Kind<number> = {
  expected: 'an amount of US dollars above 0, such as 5 or 0.50',
  parse: (value) => (/^\$?\d{0,9}\.?\d{1,8}$/.test(value) && Number(value.replace('$', ''))) || undefined,
};

export function choice<const Word extends string>(...words: Word[]): Kind<Word> {
  return {
    expected: `one of ${words.join(', ')}`,
    parse: (value) => words.find((word) => word === value.toLowerCase()),
  };
}

export function matching(pattern: RegExp, expected: string): Kind<string> {
  return { expected, parse: (value) => (pattern.test(value) ? value : undefined) };
}

export function absolutePath(value: string): string {
  return resolve(value.replace(/^~(?=\/|$)/, homedir()));
}

function bounded(shape: RegExp, min: number, max: number, expected: string): Kind<number> {
  return {
    expected,
    parse: (value) => (shape.test(value) && +value >= min && +value <= max ? +value : undefined),
  };
}
