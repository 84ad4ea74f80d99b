import { chmodSync, chownSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fromRaw, joinRaw, parentOf, type RawPath, rawIn, splitRaw, toRaw } from '../../git/raw-paths.js';
import { type IndexEntry, IndexFile } from '../../git/index-file.js';
import { allFinished } from '../../mirror/abortable.js';
import { type AttributeCalls, attributeCalls } from '../../process/linux/attributes.js';
import { findEntries } from '../../process/linux/file-trees.js';
import type { StagingRepository } from '../staging/staging-repository.js';
import { changesBetween, factsAfter } from './checkout.js';
import type { LooseTree } from './loose-tree.js';
import { rewriteFiles } from './rewrite.js';
import type { TreeFacts } from './tree-facts.js';

export interface ScrubRequest {
  /** Where the tree is to end up. */
  readonly commit: string;
  readonly keepPaths: readonly string[];
  /** An empty folder on the same file system, for what is taken out. */
  readonly bin: string;
}

/**
 * Makes a used tree equal to a fresh checkout. Whatever is done to a file (a write, a new mode, a hard link)
 * sets its change time, which no program can set back. So every file that is not tracked, or that has changed
 * since the daemon wrote its index, is taken out, and git then writes what is missing.
 */
export async function scrub(
  staging: StagingRepository,
  loose: LooseTree,
  facts: TreeFacts,
  request: ScrubRequest,
): Promise<TreeFacts> {
  const [listing, changes, expected] = await allFinished([
    listEntries(loose, request.keepPaths),
    changesBetween(staging, facts.commit, request.commit),
    staging.run(['rev-parse', `${request.commit}^{tree}`]),
  ]);
  const attributes = attributeCalls();
  const { missing, kept } = takeOutTouched(
    loose,
    IndexFile.read(loose.index, staging.store.objectFormat),
    listing,
    request.bin,
    attributes,
  );
  const entries = new Map([...missing, ...changes].map((entry) => [entry.path, entry]));
  if ((await rewriteFiles(staging, loose, [...entries.values()])) !== expected)
    throw new Error('The index is not that of the commit.');
  return dropUnignored(
    staging,
    loose,
    { ...factsAfter(facts, request.commit, changes), kept: kept.map(fromRaw) },
    request.bin,
  );
}

function takeOutTouched(
  { tree }: LooseTree,
  index: IndexFile,
  listing: string,
  bin: string,
  attributes: AttributeCalls,
): { missing: IndexEntry[]; kept: RawPath[] } {
  const byInode = new Map<number, number>();
  for (let at = 0; at < index.size; at++) byInode.set(index.inodeAt(at), at);
  const folders = index.folders();
  const fresh = statSync(bin);
  const folderMode = fresh.mode & 0o7777;
  const owner = `:${fresh.uid}:${fresh.gid}`;
  const inherited = attributes.read(Buffer.from(bin));
  const untouched = new Uint8Array(index.size);
  const kept: RawPath[] = [];
  let taken = 0;

  const restoreFolder = (folder: Buffer): void => {
    chownSync(folder, fresh.uid, fresh.gid);
    chmodSync(folder, folderMode);
    attributes.write(folder, inherited);
  };

  restoreFolder(Buffer.from(tree));
  for (let start = 0, end; (end = listing.indexOf('\0', start)) >= 0; start = end + 1) {
    const space = listing.indexOf(' ', start);
    const [kind, number, path] = [
      listing[start],
      listing.slice(start + 1, space),
      listing.slice(space + 1, end),
    ];
    // A file keeps its change time when its folder is renamed, but is then not the file that the index knows there.
    const at = kind === 'f' ? byInode.get(inodeOf(number)) : undefined;
    if (at !== undefined && index.pathAt(at) === path) untouched[at] = 1;
    else if (!folders.has(parentOf(path))) continue;
    else if (kind === 'k' && !folders.has(path) && !index.find(path)) kept.push(path);
    else if (kind !== 'd' || !folders.has(path)) renameSync(rawIn(tree, path), join(bin, `${++taken}`));
    else if (number !== folderMode.toString(8) + owner || attributes.read(rawIn(tree, path)) !== inherited)
      restoreFolder(rawIn(tree, path));
  }
  const missing: IndexEntry[] = [];
  for (let at = 0; (at = untouched.indexOf(0, at)) >= 0; at++) missing.push(index.entryAt(at));
  return { missing, kept };
}

/** As the index has it. */
function inodeOf(digits: string): number {
  return digits.length < 10 ? Number(digits) : Number(BigInt.asUintN(32, BigInt(digits)));
}

/** A kept folder that git does not ignore would end up in the next task's commit. */
export async function dropUnignored(
  staging: StagingRepository,
  loose: LooseTree,
  facts: TreeFacts,
  bin: string,
): Promise<TreeFacts> {
  if (facts.kept.length === 0) return facts;
  const input = joinRaw(facts.kept.map((path) => toRaw(`./${path}`)));
  const { stdout } = await staging.git.attempt(
    ['check-ignore', '-z', '--stdin'],
    staging.options({ ...loose.where, input }),
  );
  const kept = splitRaw(stdout).map((path) => fromRaw(path.slice(2)));
  mkdirSync(bin, { recursive: true });
  for (const [at, path] of facts.kept.entries()) {
    if (kept.includes(path)) continue;
    // Git may now track files in it, and then this tree is of no use.
    if (await staging.run(['ls-files', '--', `:(literal)${path}`], loose.where))
      throw new Error(`${path} is tracked now.`);
    renameSync(join(loose.tree, path), join(bin, `kept-${at}`));
  }
  return { ...facts, kept };
}

/** Parents first: `k` a folder to keep, `d<mode>:<user>:<group>` another folder, `f<inode>` an untouched file or link, `x` anything else. */
function listEntries(loose: LooseTree, keepPaths: readonly string[]): Promise<string> {
  // File times come in ticks of some milliseconds. A change in the index's own tick counts as later.
  const indexTime = ((statSync(loose.index).mtimeMs - 1) / 1000).toFixed(3);
  const keep = keepPaths.flatMap((path) => [
    '-type',
    'd',
    ...(path.includes('/') ? ['-path', `./${path}`] : ['-name', path]),
    '-prune',
    '-printf',
    'k %P\\0',
    '-o',
  ]);
  const rest = [
    '-type',
    'd',
    '-printf',
    'd%m:%U:%G %P\\0',
    '-o',
    '-type',
    'f,l',
    '!',
    '-newerct',
    `@${indexTime}`,
    '-printf',
    'f%i %P\\0',
    '-o',
    '-printf',
    'x %P\\0',
  ];
  return findEntries(loose.tree, [...keep, ...rest]);
}
