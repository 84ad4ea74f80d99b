import type { IndexEntry } from './index-file.js';
import { type GitObject, makeObject } from './loose-objects.js';
import type { RawPath } from './raw-paths.js';

/** Entries in the order of an index. */
export interface EntryList {
  readonly size: number;
  readonly objectFormat: string;
  /** Null past the end. */
  entryAt(at: number): IndexEntry | null;
}

/** A folder in the index's extension `TREE`. */
export interface CachedTree {
  readonly id: string;
  /** How many entries of the index lie in it, at any depth. */
  readonly entries: number;
  /** Its part of the extension, with those of the folders in it. */
  readonly bytes: Buffer;
}

/** The folders whose id git knows. It looks into a known folder only if `isWanted` says so. */
export function readCachedTrees(
  extension: Buffer,
  idLength: number,
  isWanted: (parent: RawPath) => boolean,
): Map<RawPath, CachedTree> {
  const trees = new Map<RawPath, CachedTree>();
  let position = 0;
  const text = extension.toString('latin1');
  const walk = (parent: RawPath | null): void => {
    const start = position;
    const nameEnd = text.indexOf('\0', start);
    const lineEnd = text.indexOf('\n', nameEnd);
    const counts = text.slice(nameEnd + 1, lineEnd);
    const entries = parseInt(counts);
    const folder = parent === null ? null : (parent && `${parent}/`) + text.slice(start, nameEnd);
    position = lineEnd + 1 + (entries < 0 ? 0 : idLength);
    const inner = folder !== null && (entries < 0 || isWanted(folder)) ? folder : null;
    for (let left = Number(counts.slice(counts.indexOf(' '))); left > 0; left--) walk(inner);
    if (folder === null || entries < 0) return;
    const id = extension.toString('hex', lineEnd + 1, lineEnd + 1 + idLength);
    trees.set(folder, { id, entries, bytes: extension.subarray(start, position) });
  };
  if (extension.length > 0) walk('');
  return trees;
}

/** What `git write-tree` does: makes a tree for each folder of the index that `known` lacks. */
export function buildTrees(
  index: EntryList,
  known: ReadonlyMap<RawPath, CachedTree>,
): { top: CachedTree; made: GitObject[] } {
  const made: GitObject[] = [];
  const build = (folder: RawPath, name: RawPath, first: number): CachedTree => {
    const prefix = folder && `${folder}/`;
    const lines: Buffer[] = [];
    const inner: Buffer[] = [];
    let at = first;
    for (let entry; (entry = index.entryAt(at))?.path.startsWith(prefix);) {
      const { path, mode, id } = entry;
      const [child = '', deeper] = path.slice(prefix.length).split('/', 2);
      const subtree =
        deeper === undefined ? null : (known.get(prefix + child) ?? build(prefix + child, child, at));
      lines.push(
        Buffer.from(`${subtree ? '40000' : mode} ${child}\0`, 'latin1'),
        Buffer.from(subtree?.id ?? id, 'hex'),
      );
      if (subtree) inner.push(subtree.bytes);
      at += subtree?.entries ?? 1;
    }
    const tree = makeObject('tree', Buffer.concat(lines), index.objectFormat);
    made.push(tree);
    const line = Buffer.from(`${name}\0${at - first} ${inner.length}\n`, 'latin1');
    return {
      id: tree.id,
      entries: at - first,
      bytes: Buffer.concat([line, Buffer.from(tree.id, 'hex'), ...inner]),
    };
  };
  return { top: build('', '', 0), made };
}
