import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { messageOf, SettingsError } from '../errors/errors.js';
import type { Environment } from './settings.js';

const OWN_LINE = /^\s*(?:(?:export|set)\s+)?((?:CONTROL_PLANE|IAM)_\w+)/;
const CUT_VALUE = /^\s*(?:export\s+)?(\w+)\s*=\s*([^\s'"`#](?:[^#]*[^\s#])?)#/;

/** Reads the file of `--settings`. A line that the parser would pass over or cut short is an error. */
export function readEnvFile(file: string): Environment {
  const { parse } = createRequire(import.meta.url)('dotenv') as typeof import('dotenv');
  const text = readText(file);
  const values = parse(text);
  const problems = text.split(/\r\n?|\n/).flatMap((line, index) => {
    const fault = lineFault(line, values);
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

/** It never repeats a value, which may be a secret. */
function lineFault(line: string, values: Environment): string | null {
  const own = OWN_LINE.exec(line)?.[1];
  if (own && !(own in values)) return `${own} is given no value. Write ${own}=value.`;
  const [, name, start] = CUT_VALUE.exec(line) ?? [];
  return name && values[name] === start
    ? `The # in the value of ${name} would begin a comment. Write the value in quotes, or a space before a comment.`
    : null;
}
