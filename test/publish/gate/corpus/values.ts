import { createHash } from 'node:crypto';
import { noise } from '../../../support/fake-secrets.js';

/** A kind of file: what it is, its path, and its content around a password. */
export type Kind = [name: string, path: string, content: (password: string) => string | Buffer];

export const base64 = (text: string | Buffer) => Buffer.from(text).toString('base64');
export const hex = (length: number, seed = '') =>
  createHash('sha512').update(seed).digest('hex').slice(0, length);
export const json = (value: unknown) => `${JSON.stringify(value, null, 2)}\n`;
export const jwt = (seed: string) =>
  [{ alg: 'RS256' }, { sub: seed }]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.') + `.${noise(86, seed)}`;
export const url = (scheme: string, user: string, password: string, rest: string) =>
  `${scheme}://${user}:${encodeURIComponent(password)}@${rest}`;

/** What passwords look like. Each kind of file is tried with each. */
export const LOOKS = {
  'random letters and digits': noise(24, 'look'),
  'twelve characters with symbols': ['k#9', 'Tq!', 'x2%', 'Lm^'].join(''),
  'a word and a year': ['Winter', 2026].join(''),
  'a word with substitutions': ['Tr0ub', '4dor!3'].join(''),
  'words with dashes': ['plum', 'anchor', 'velvet', 'orbit'].join('-'),
  'lower-case letters': ['marmalade', 'skies'].join(''),
  digits: String(80417 * 59_113),
  hexadecimal: hex(32),
  'a symbol first': ['$9', 'uP*', 'wz4+'].join(''),
  'another alphabet': ['Пароль', 'Зимы7'].join(''),
};
