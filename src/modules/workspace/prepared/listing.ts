import { readFile, writeFile } from 'node:fs/promises';
import { foldersOf, type RawPath, rawIn, toRaw } from '../../git/raw-paths.js';
import { attributeCalls } from '../../process/linux/attributes.js';
import { findEntries } from '../../process/linux/file-trees.js';
import { type Copy, REPOSITORIES } from '../copy/copy.js';
import { liesIn } from '../copy/dependency-folders.js';
import { PARTS, type PreparedSpare } from './prepared-spare.js';

/** For a folder `d<mode>:<user>:<group>:<attributes>`. For anything else its inode, change time and size. */
export type Stamp = string;
/** `<stamp> <path>\0` for all that a task can reach in a spare, parents first. The private repositories are left out. */
export type Listing = string;

export interface Difference {
  /** What is new or changed, as it is now. */
  readonly now: Map<RawPath, Stamp>;
  /** What is gone or changed, as it was. */
  readonly before: Map<RawPath, Stamp>;
}

/** Whatever is done to a file (a write, a new mode, a hard link) sets its change time, which no program can set back. */
export async function listSpare({ folder }: PreparedSpare): Promise<Listing> {
  const outside = PARTS.flatMap((part) => ['!', '-path', `./${part}*`]);
  const passedOver = [
    ...outside,
    '-o',
    '-path',
    `./work/${REPOSITORIES}`,
    '-o',
    '-regex',
    './layers/[^/]*\\.work',
  ];
  const stamps = ['-type', 'd', '-printf', 'd%m:%U:%G %P\\0', '-o', '-printf', '%i:%C@:%s %P\\0'];
  const listing = await findEntries(folder, ['(', ...passedOver, ')', '-prune', '-o', ...stamps]);
  const attributes = attributeCalls();
  return listing.replace(
    /(?<=^|\0)(d\S+) ([^\0]*)/g,
    (_, stamp: Stamp, path: RawPath) => `${stamp}:${attributes.read(rawIn(folder, path))} ${path}`,
  );
}

export function readListing(spare: PreparedSpare): Promise<Listing> {
  return readFile(spare.listingFile, 'latin1');
}

export function storeListing(spare: PreparedSpare, listing: Listing): Promise<void> {
  return writeFile(spare.listingFile, listing, 'latin1');
}

export function compare(before: Listing, now: Listing): Difference {
  if (before === now) return { now: new Map(), before: new Map() };
  const unmatched = new Set(before.split('\0'));
  const fresh = now.split('\0').filter((line) => !unmatched.delete(line));
  return { now: byPath(fresh), before: byPath([...unmatched]) };
}

function byPath(lines: readonly string[]): Map<RawPath, Stamp> {
  return new Map(
    lines.map((line) => [line.slice(line.indexOf(' ') + 1), line.slice(0, line.indexOf(' '))] as const),
  );
}

export function isFolder(stamp: Stamp | undefined): stamp is Stamp {
  return stamp?.[0] === 'd';
}

/** The paths that differ. A folder that only has another mode or other attributes is not among them. */
export function changedPaths({ now, before }: Difference): RawPath[] {
  const paths = new Set([...before.keys(), ...now.keys()]);
  return [...paths].filter((path) => !isFolder(now.get(path)) || !isFolder(before.get(path)));
}

export function topmost(paths: Iterable<RawPath>): RawPath[] {
  const all = new Set(paths);
  return [...all].filter((path) => !liesIn(all, path));
}

/** Those of `outputs` that are one of the paths, or hold one. */
export function outputsWith(outputs: readonly RawPath[], paths: readonly RawPath[]): RawPath[] {
  const reached = new Set([...paths, ...foldersOf(paths)]);
  return outputs.filter((output) => reached.has(output));
}

/** What the paths of a copy's files begin with in a listing. */
export function prefixOf({ state }: Copy): RawPath {
  return `work/${toRaw(state.path)}/`;
}
