import { createHash } from 'node:crypto';
import { closeSync, constants, ftruncateSync, openSync, readFileSync, writevSync } from 'node:fs';
import { paced } from '../concurrency/paced.js';
import { RunFailure } from '../errors/failure-table.js';
import { buildTrees, type CachedTree, type EntryList, readCachedTrees } from './index-trees.js';
import type { GitObject } from './loose-objects.js';
import { foldersOf, type RawPath } from './raw-paths.js';

export interface IndexEntry {
  readonly path: RawPath;
  /** In octal, as git prints it. */
  readonly mode: string;
  readonly id: string;
}

export interface Patched {
  write(path: string): void;
  /** The id of its top folder. */
  readonly tree: string;
  /** The trees of the folders that were touched. */
  readonly trees: readonly GitObject[];
}

/** Neighbouring entries of one index. */
interface Run {
  readonly index: IndexFile;
  readonly from: number;
  readonly to: number;
}

const SIGNATURE = 'DIRC\0\0\0\x02';
const HEADER = 12;
const STAT = { inode: 20, mode: 24, end: 40 };
const NAME_LENGTH = 0xfff;

/**
 * An index that the daemon's own git wrote, in version 2 of gitformat-index(5). Git parses and hashes the whole
 * file to change one entry, which for a large repository takes longer than all else between a claim and its agent.
 * Here the entries that git has written for a few files are spliced in as bytes.
 */
export class IndexFile {
  readonly size: number;
  /** Where each entry begins, and at the end where the extensions do. */
  private readonly starts: Uint32Array;
  private readonly idLength: number;

  private constructor(
    private readonly bytes: Buffer,
    readonly objectFormat: string,
  ) {
    if (bytes.toString('latin1', 0, 8) !== SIGNATURE) throw new Error('The index is not in version 2.');
    this.idLength = objectFormat === 'sha1' ? 20 : 32;
    this.size = bytes.readUInt32BE(8);
    this.starts = new Uint32Array(this.size + 1);
    let start = HEADER;
    for (let at = 0; at < this.size; at++) {
      this.starts[at] = start;
      start += (this.nameEnd(start) - start + 8) & ~7;
    }
    this.starts[this.size] = start;
  }

  static read(path: string, objectFormat: string): IndexFile {
    return new IndexFile(readFileSync(path), objectFormat);
  }

  /** An index of these entries, with nothing known of their files: git will read or write each one. */
  static of(entries: readonly IndexEntry[], objectFormat: string): IndexFile {
    const records = entries
      .toSorted((one, other) => (one.path < other.path ? -1 : 1))
      .map(({ path, mode, id }) => {
        const name = STAT.end + id.length / 2 + 2;
        const record = Buffer.alloc((name + path.length + 8) & ~7);
        record.writeUInt32BE(parseInt(mode, 8), STAT.mode);
        record.write(id, STAT.end, 'hex');
        record.writeUInt16BE(Math.min(path.length, NAME_LENGTH), name - 2);
        record.write(path, name, 'latin1');
        return record;
      });
    const parts = [header(SIGNATURE, entries.length), ...records];
    return new IndexFile(Buffer.concat(withChecksum(parts, objectFormat)), objectFormat);
  }

  write(path: string): void {
    writeParts(path, [this.bytes]);
  }

  pathAt(at: number): RawPath {
    const start = this.startOf(at);
    return this.bytes.toString('latin1', start + STAT.end + this.idLength + 2, this.nameEnd(start));
  }

  /** Its lower 32 bits. */
  inodeAt(at: number): number {
    return this.bytes.readUInt32BE(this.startOf(at) + STAT.inode);
  }

  entryAt(at: number): IndexEntry {
    const start = this.startOf(at);
    const id = this.bytes.toString('hex', start + STAT.end, start + STAT.end + this.idLength);
    return { path: this.pathAt(at), mode: this.bytes.readUInt32BE(start + STAT.mode).toString(8), id };
  }

  find(path: RawPath): IndexEntry | null {
    const at = this.placeOf(path);
    return this.holds(at, path) ? this.entryAt(at) : null;
  }

  /** Whether the path has just this entry or, for null, none. */
  has(path: RawPath, entry: IndexEntry | null): boolean {
    const own = this.find(path);
    return own?.id === entry?.id && own?.mode === entry?.mode;
  }

  hasFolder(folder: RawPath): boolean {
    return this.placeOf(`${folder}/`) < this.placeOf(`${folder}0`);
  }

  /** An index that has, for each of `paths`, the entry that one of `sources` has or else none. A file replaces a folder. */
  async patched(named: readonly RawPath[], sources: readonly IndexFile[]): Promise<Patched> {
    const paths = new Set(named);
    for await (const path of paced(named))
      if (sources.some((source) => source.find(path)))
        for (const inner of this.pathsUnder(path)) paths.add(inner);
    const runs = await this.splice([...paths].sort(), sources);
    const merged = joinRuns(runs, this.objectFormat);
    const changed = foldersOf(paths);
    const known = this.cachedTrees((folder) => changed.has(folder));
    for (const folder of changed) known.delete(folder);
    const { top, made } = buildTrees(merged, known);
    const entries = runs.map(({ index, from, to }) => index.entries(from, to));
    const parts = [header(SIGNATURE, merged.size), ...entries, header('TREE', top.bytes.length), top.bytes];
    const content = withChecksum(parts, this.objectFormat);
    return { write: (path) => writeParts(path, content), tree: top.id, trees: made };
  }

  /** Every folder that has an entry in it. For an index whose trees are all known, as after a checkout. */
  folders(): Set<RawPath> {
    return new Set(['', ...this.cachedTrees(() => true).keys()]);
  }

  private async splice(paths: readonly RawPath[], sources: readonly IndexFile[]): Promise<Run[]> {
    const runs: Run[] = [];
    let next = 0;
    for await (const path of paced(paths)) {
      const at = this.placeOf(path);
      runs.push({ index: this, from: next, to: at });
      next = this.holds(at, path) ? at + 1 : at;
      const source = sources.find((each) => each.holds(each.placeOf(path), path));
      const from = source?.placeOf(path) ?? 0;
      if (source) runs.push({ index: source, from, to: from + 1 });
    }
    return [...runs, { index: this, from: next, to: this.size }].filter(({ from, to }) => from < to);
  }

  private cachedTrees(isWanted: (folder: RawPath) => boolean): Map<RawPath, CachedTree> {
    const start = this.startOf(this.size);
    const length =
      this.bytes.toString('latin1', start, start + 4) === 'TREE' ? this.bytes.readUInt32BE(start + 4) : 0;
    return readCachedTrees(this.bytes.subarray(start + 8, start + 8 + length), this.idLength, isWanted);
  }

  /** `0` is the character after `/`. */
  private pathsUnder(folder: RawPath): RawPath[] {
    const first = this.placeOf(`${folder}/`);
    return Array.from({ length: this.placeOf(`${folder}0`) - first }, (_, at) => this.pathAt(first + at));
  }

  /** The first entry that does not sort before `path`. */
  private placeOf(path: RawPath): number {
    let [low, high] = [0, this.size];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.pathAt(middle) < path) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private holds(at: number, path: RawPath): boolean {
    return at < this.size && this.pathAt(at) === path;
  }

  private entries(from: number, to: number): Buffer {
    return this.bytes.subarray(this.startOf(from), this.startOf(to));
  }

  private startOf(at: number): number {
    return this.starts[at] ?? 0;
  }

  private nameEnd(start: number): number {
    const name = start + STAT.end + this.idLength + 2;
    const length = this.bytes.readUInt16BE(name - 2) & NAME_LENGTH;
    return length < NAME_LENGTH ? name + length : this.bytes.indexOf(0, name);
  }
}

/** The runs as one list, with no copy of their bytes. */
function joinRuns(runs: readonly Run[], objectFormat: string): EntryList {
  const size = runs.reduce((sum, { from, to }) => sum + to - from, 0);
  const runAt = new Uint32Array(size);
  let first = 0;
  const placed = runs.map(({ index, from, to }, number) => {
    runAt.fill(number, first, (first += to - from));
    return { index, shift: to - first };
  });
  const entryAt = (at: number): IndexEntry | null => {
    const run = placed[runAt[at] ?? placed.length];
    return run ? run.index.entryAt(at + run.shift) : null;
  };
  return { size, objectFormat, entryAt };
}

function writeParts(path: string, content: readonly Buffer[]): void {
  // Writing over the old content spares the kernel freeing and allocating its pages.
  const file = openSync(path, constants.O_WRONLY | constants.O_CREAT | constants.O_NOFOLLOW);
  try {
    const size = content.reduce((sum, part) => sum + part.length, 0);
    if (writevSync(file, content) < size)
      throw new RunFailure('disk_full', 'The disk is full. Free some space.');
    ftruncateSync(file, size);
  } finally {
    closeSync(file);
  }
}

function header(signature: string, count: number): Buffer {
  const bytes = Buffer.from(`${signature}\0\0\0\0`, 'latin1');
  bytes.writeUInt32BE(count, signature.length);
  return bytes;
}

function withChecksum(parts: readonly Buffer[], objectFormat: string): Buffer[] {
  const hash = createHash(objectFormat);
  for (const part of parts) hash.update(part);
  return [...parts, hash.digest()];
}
