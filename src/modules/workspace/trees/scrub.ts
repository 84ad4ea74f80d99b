import { execFile } from 'node:child_process';
import { chmodSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { fromRaw, joinRaw, type RawPath, rawIn, splitRaw, toRaw } from '../../git/raw-paths.js';
import { allFinished } from '../../mirror/abortable.js';
import type { Workbench } from '../copy/workbench.js';
import { changesBetween, factsAfter } from './checkout.js';
import type { LooseTree } from './loose-tree.js';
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
export async function scrub(bench: Workbench, loose: LooseTree, facts: TreeFacts, request: ScrubRequest): Promise<TreeFacts> {
  const [changes, tracked, entries] = await allFinished([
    changesBetween(bench, facts.commit, request.commit),
    bench.bytes(['ls-files', '-z'], loose.where).then(splitRaw),
    listEntries(loose, request.keepPaths),
  ]);
  const files = new Set(tracked);
  const folders = foldersOf(tracked);
  const folderMode = statSync(request.bin).mode & 0o7777;
  const kept: RawPath[] = [];
  let taken = 0;

  chmodSync(loose.tree, folderMode);
  for (const entry of entries) {
    const path = entry.slice(entry.indexOf(' ') + 1);
    // Its parent has been taken out already.
    if (!folders.has(parentOf(path))) continue;
    if (entry[0] === 'f' && files.has(path)) continue;
    if (entry[0] === 'k' && !files.has(path) && !folders.has(path)) kept.push(path);
    else if (entry[0] !== 'd' || !folders.has(path)) renameSync(rawIn(loose.tree, path), join(request.bin, `${++taken}`));
    else if (parseInt(entry.slice(1), 8) !== folderMode) chmodSync(rawIn(loose.tree, path), folderMode);
  }
  await bench.run(['read-tree', '--reset', '-u', request.commit], loose.where);
  return dropUnignored(bench, loose, { ...factsAfter(facts, request.commit, changes), kept: kept.map(fromRaw) }, request.bin);
}

/** A kept folder that git does not ignore would end up in the next task's commit. */
export async function dropUnignored(bench: Workbench, loose: LooseTree, facts: TreeFacts, bin: string): Promise<TreeFacts> {
  if (facts.kept.length === 0) return facts;
  const input = joinRaw(facts.kept.map((path) => toRaw(`./${path}`)));
  const { stdout } = await bench.git.attempt(['check-ignore', '-z', '--stdin'], bench.options({ ...loose.where, input }));
  const kept = splitRaw(stdout).map((path) => fromRaw(path.slice(2)));
  mkdirSync(bin, { recursive: true });
  for (const [at, path] of facts.kept.entries()) {
    if (kept.includes(path)) continue;
    // Git may now track files in it, and then this tree is of no use.
    if (await bench.run(['ls-files', '--', `:(literal)${path}`], loose.where)) throw new Error(`${path} is tracked now.`);
    renameSync(join(loose.tree, path), join(bin, `kept-${at}`));
  }
  return { ...facts, kept };
}

/** Parents first: `k` a folder to keep, `d<mode>` another folder, `f` an untouched file or link, `x` anything else. */
async function listEntries(loose: LooseTree, keepPaths: readonly string[]): Promise<string[]> {
  // File times come in ticks of some milliseconds. A change in the index's own tick counts as later.
  const indexTime = ((statSync(loose.index).mtimeMs - 1) / 1000).toFixed(3);
  const keep = keepPaths.flatMap((path) => ['-type', 'd', ...(path.includes('/') ? ['-path', `./${path}`] : ['-name', path]), '-prune', '-printf', 'k %P\\0', '-o']);
  const rest = ['-type', 'd', '-printf', 'd%m %P\\0', '-o', '-type', 'f,l', '!', '-newerct', `@${indexTime}`, '-printf', 'f %P\\0', '-o', '-printf', 'x %P\\0'];
  const { stdout } = await promisify(execFile)('find', ['.', '-mindepth', '1', '-xdev', ...keep, ...rest], {
    cwd: loose.tree,
    encoding: 'buffer',
    maxBuffer: 1 << 28,
  });
  return splitRaw(stdout);
}

function foldersOf(files: readonly RawPath[]): Set<RawPath> {
  const folders = new Set(['']);
  for (const file of files) for (let folder = parentOf(file); !folders.has(folder); folder = parentOf(folder)) folders.add(folder);
  return folders;
}

function parentOf(path: RawPath): RawPath {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}
