import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { messageOf, SettingsError } from '../errors/errors.js';
import type { Environment } from './settings.js';

const OWN_LINE = /^\s*(?:(?:export|set)\s+)?((?:CONTROL_PLANE|IAM)_\w+)/;
const ASSIGNMENT = /^\s*(?:export\s+)?([\w.-]+)(?:\s*=|:\s)(.*)/s;
const IN_QUOTES = /^\s*(?:"[^"]*"|'[^']*'|`[^`]*`)\s*(?:#.*)?$/s;
/** Up to a quote that is not closed. An apostrophe inside a word opens none. */
const OPEN_QUOTE = /^(?:[^"'\\]|\\.|(?<=\w)'|"(?:[^"\\]|\\.)*"|(?<!\w)'[^']*')*("|(?<!\w)')?/s;
const REQUOTE = 'Put the whole value in quotes of a kind that it does not hold: \', " or `.';

/** Reads the file of `--settings`. A line that the parser would pass over, cut short or change is an error. */
export function readEnvFile(file: string): Environment {
  const { parse } = createRequire(import.meta.url)('dotenv') as typeof import('dotenv');
  const text = readText(file);
  const values = parse(text);
  const problems = text.split(/\r\n?|\n/).flatMap((line, index) => {
    const fault = lineFault(line, parse(line), values);
    return fault ? `${file}, line ${index + 1}: ${fault}` : [];
  });
  if (problems.length > 0) throw new SettingsError(...problems);
  return values;
}

function readText(file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    throw new SettingsError(`The settings file ${file} cannot be read as UTF-8 text: ${messageOf(error)}`);
  }
}

/** It never repeats a value, which may be a secret. `alone` is what the line gives by itself. */
function lineFault(line: string, alone: Environment, values: Environment): string | null {
  const own = OWN_LINE.exec(line)?.[1];
  if (own && !(own in values)) return `${own} is given no value. Write ${own}=value.`;
  const [, name = '', written = ''] = ASSIGNMENT.exec(line) ?? [];
  const value = values[name];
  // A value over several lines is in quotes, and one that is given again does not count.
  return value === undefined || value !== alone[name] ? null : valueFault(name, written, value);
}

function valueFault(name: string, written: string, value: string): string | null {
  if (IN_QUOTES.test(written)) return null;
  if (/^[“„‘«].*[”“’»]$/.test(value))
    return `The value of ${name} is in typographic quotes. Use plain ones: " or '.`;
  const text = written.trimStart();
  const rest = text.slice(value.length);
  if (!text.startsWith(value) || !/^\s*(#|$)/.test(rest))
    return `The value of ${name} begins and ends with quotes and has more inside, so the outer ones would be lost. ${REQUOTE}`;
  const open = OPEN_QUOTE.exec(value)?.[1];
  if (open && rest.includes(open))
    return `The # between quotes in the value of ${name} would begin a comment. ${REQUOTE}`;
  if (open && value.lastIndexOf(open) === 0)
    return `The quote that opens the value of ${name} is not closed.`;
  return (value ? rest.startsWith('#') : /^#\S/.test(written))
    ? `The # in the value of ${name} would begin a comment. Write the value in quotes, or a space before a comment.`
    : null;
}
