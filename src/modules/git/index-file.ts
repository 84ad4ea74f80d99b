import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { foldersOf, type RawPath } from './raw-paths.js';

export interface IndexEntry {
  readonly path: RawPath;
  /** In octal, as git prints it. */
  readonly mode: string;
  readonly id: string;
}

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
    private readonly objectFormat: string,
  ) {
    if (bytes.toString('latin1', 0, 8) !== 'DIRC\0\0\0\x02') throw new Error('The index is not in version 2.');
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

  static async read(path: string, objectFormat: string): Promise<IndexFile> {
    return new IndexFile(await readFile(path), objectFormat);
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

  /** The content of an index that has, for each of `paths`, the entry that `source` has or else none. */
  patched(paths: readonly RawPath[], source: IndexFile | null): Buffer[] {
    const header = Buffer.from(this.bytes.subarray(0, HEADER));
    const parts: Buffer[] = [header];
    let [copied, size] = [0, this.size];
    for (const path of [...new Set(paths)].sort()) {
      const at = this.placeOf(path);
      parts.push(this.entries(copied, at));
      copied = this.holds(at, path) ? at + 1 : at;
      size -= copied - at;
      const from = source?.placeOf(path) ?? 0;
      if (!source?.holds(from, path)) continue;
      parts.push(source.entries(from, from + 1));
      size++;
    }
    header.writeUInt32BE(size, 8);
    parts.push(this.entries(copied, this.size), ...this.cachedTrees(foldersOf(paths)));
    const hash = createHash(this.objectFormat);
    for (const part of parts) hash.update(part);
    return [...parts, hash.digest()];
  }

  /** The extension that holds each folder's tree id, with those of `changed` marked as unknown. */
  private cachedTrees(changed: ReadonlySet<RawPath>): Buffer[] {
    const { bytes, idLength } = this;
    const start = this.startOf(this.size);
    if (bytes.toString('latin1', start, start + 4) !== 'TREE') return [];
    const parts: Buffer[] = [];
    let [position, copied] = [start + 8, start + 8];
    const walk = (parent: RawPath | null): void => {
      const nameEnd = bytes.indexOf(0, position);
      const lineEnd = bytes.indexOf(10, nameEnd);
      const folder = parent === null ? null : (parent && `${parent}/`) + bytes.toString('latin1', position, nameEnd);
      const [entries = '', subtrees = ''] = bytes.toString('latin1', nameEnd + 1, lineEnd).split(' ');
      position = lineEnd + 1 + (entries.startsWith('-') ? 0 : idLength);
      const isChanged = folder !== null && changed.has(folder);
      if (isChanged) {
        parts.push(bytes.subarray(copied, nameEnd + 1), Buffer.from(`-1 ${subtrees}\n`));
        copied = position;
      }
      for (let left = Number(subtrees); left > 0; left--) walk(isChanged ? folder : null);
    };
    walk('');
    const body = Buffer.concat([...parts, bytes.subarray(copied, position)]);
    const header = Buffer.from('TREE\0\0\0\0');
    header.writeUInt32BE(body.length, 4);
    return [header, body];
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
