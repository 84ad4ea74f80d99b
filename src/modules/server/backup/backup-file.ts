/**
 * A backup is gzipped JSON, one value to a line: a header, then each table's heading and rows, then an ending.
 * It is the same for both databases.
 */
import { pipeline, type Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { CodedError } from '../../errors/errors.js';
import { LineSplitter } from '../../process/line-splitter.js';
import { parseJson } from '../../validation/parse-json.js';
import { isData } from '../../validation/problems.js';

export const KIND = 'control-plane-agent backup';
const LONGEST_LINE = 64 << 20;

export class BackupError extends CodedError<'backup_failed'> {
  constructor(message: string) {
    super('backup_failed', message);
  }
}

export interface Header {
  readonly kind: typeof KIND;
  /** The database's format. Any change to this file's layout comes with a new one. */
  readonly format: number;
  readonly version: string;
  readonly createdAt: string;
}

export interface Heading {
  readonly table: string;
  readonly columns: readonly string[];
}

export type Cell = string | number | null | { readonly base64: string };
export type Line = Header | Heading | readonly Cell[] | { readonly end: true };

/** The number of rows, by table. */
export type Counts = Record<string, number>;

/** SQLite gives bytes as an `ArrayBuffer`, and PostgreSQL as a `Buffer`. */
export function toCell(value: unknown): Cell {
  const isBytes = typeof value === 'object' && value !== null;
  return isBytes ? { base64: Buffer.from(value as ArrayBuffer).toString('base64') } : (value as Cell);
}

export function fromCell(cell: Cell): unknown {
  return typeof cell === 'object' && cell !== null ? Buffer.from(cell.base64, 'base64') : cell;
}

const notABackup = (): BackupError => new BackupError('The file was not made by "cpa backup".');
export const damaged = (): BackupError =>
  new BackupError('The backup is cut short or damaged. Copy it again, or use another.');

/** Node's own line reader would also break at U+2028, which JSON leaves as it is. */
async function* splitLines(chunks: AsyncIterable<Buffer>): AsyncGenerator<string> {
  const splitter = new LineSplitter(LONGEST_LINE);
  for await (const chunk of chunks) {
    for (const { text, truncated } of splitter.push(chunk)) {
      if (truncated) throw damaged();
      yield text;
    }
  }
}

function isHeader(line: unknown): line is Header {
  return isData(line) && line.kind === KIND && Number.isInteger(line.format);
}

/** Gives the header first. Reading on to the end also checks gzip's checksum. */
export async function* readLines(source: Readable): AsyncGenerator<Line> {
  let last: unknown;
  try {
    // An error of either stream reaches the loop below.
    for await (const text of splitLines(pipeline(source, createGunzip(), () => undefined))) {
      const line = parseJson(text);
      if (last === undefined && !isHeader(line)) throw notABackup();
      if (typeof line !== 'object' || line === null) throw damaged();
      yield (last = line) as Line;
    }
  } catch (error) {
    if (!(error instanceof Error && 'code' in error && String(error.code).startsWith('Z_'))) throw error;
    throw last === undefined && /header/.test(error.message) ? notABackup() : damaged();
  }
  if (!isData(last) || !last.end) throw damaged();
}
