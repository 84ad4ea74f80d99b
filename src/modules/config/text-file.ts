import { createReadStream } from 'node:fs';
import { messageOf, SettingsError } from '../errors/errors.js';

const LARGEST = 1024 * 1024;

export function shownName(file: string): string {
  return file === '-' ? 'standard input' : file;
}

/** Reads a UTF-8 file of up to 1 MiB that an operator named. `-` is standard input. */
export async function readTextFile(file: string): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for await (const chunk of (file === '-'
      ? process.stdin
      : createReadStream(file)) as AsyncIterable<Buffer>) {
      size += chunk.length;
      if (size > LARGEST) throw new Error('it is larger than 1 MiB');
      chunks.push(chunk);
    }
    return new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks));
  } catch (error) {
    throw new SettingsError(`${shownName(file)} cannot be read as UTF-8 text: ${messageOf(error)}`);
  }
}
