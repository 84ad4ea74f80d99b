import { join, posix } from 'node:path';
import type { IndexEntry, IndexFile } from '../../git/index-file.js';
import { entryAt, filesUnder } from '../../git/plain-file.js';
import type { DiffEntry } from '../../git/raw-diff.js';
import { foldersOf, type RawPath, rawIn } from '../../git/raw-paths.js';
import { readStored, writeStored } from '../stored-json.js';
import type { Copy } from './copy.js';
import { liesIn } from './dependency-folders.js';
import type { StagingRepository } from '../staging/staging-repository.js';
import { contentOf } from './unedited.js';

/** A file that `setup` wrote or deleted. */
export interface LeftFile {
  readonly path: RawPath;
  /** What a commit holds in its place, for as long as the agent leaves it alone. Null for no file. */
  readonly before: IndexEntry | null;
  /** As `contentOf` gives it. */
  readonly content: string | null;
  /** As `stampOf` gives it. While this is the same, the file need not be read. */
  readonly stamp: string;
  /** Its id in the agent's index, where that differed from the copy's commit. */
  readonly staged?: string;
  /** It has a filter, so `setup` may only have deciphered it. */
  readonly filtered?: boolean;
}

/** What `setup` left in one copy. It names no task and no host path. */
export interface SetupLeft {
  readonly files: readonly LeftFile[];
  /** What git cannot list file by file: nested repositories, and whatever lies beside the copy (`../tools/`). */
  readonly others: readonly string[];
  readonly ignored: readonly string[];
  readonly endedAt: number;
}

const NOTHING: SetupLeft = { files: [], others: [], ignored: [], endedAt: 0 };

/** Holds the record, and the objects of earlier work that `setup` wrote over. */
export function setupFolder({ stateDir }: Copy): string {
  return join(stateDir, 'setup');
}

export function readSetupLeft(copy: Copy): SetupLeft {
  return readStored(join(setupFolder(copy), 'left.json')) ?? NOTHING;
}

export function writeSetupLeft(copy: Copy, left: SetupLeft): void {
  writeStored(join(setupFolder(copy), 'left.json'), left);
}

export function stampOf(copy: Copy, path: RawPath): string {
  const stats = entryAt(rawIn(copy.path, path));
  return stats ? `${stats.ino}:${stats.ctimeMs}` : '';
}

/** The files that the agent has neither edited nor staged. */
export async function filesLeftAlone(
  copy: Copy,
  { files }: SetupLeft,
  staged: readonly DiffEntry[],
): Promise<LeftFile[]> {
  const inIndex = new Map(staged.map((change) => [change.path, change]));
  const alone: LeftFile[] = [];
  for (const file of files) {
    const change = inIndex.get(file.path);
    const isAsBefore = change?.status === 'D' ? !file.before : change?.id === file.before?.id;
    if (change && change.id !== file.staged && !isAsBefore) continue;
    if (stampOf(copy, file.path) === file.stamp || (await contentOf(copy, file.path)) === file.content)
      alone.push(file);
  }
  return alone;
}

/** Whether the path is among `others`, and no file in it has changed since. */
export function isLeftAlone(copy: Copy, { others, endedAt }: SetupLeft, path: string): boolean {
  if (!others.includes(path)) return false;
  const top = join(copy.path, path);
  const files = entryAt(top)?.isDirectory()
    ? filesUnder(top).filter((file) => !file.startsWith('.git/'))
    : [''];
  return files.every((file) => (entryAt(join(top, file))?.ctimeMs ?? 0) <= endedAt);
}

/** A task folder's strays, less those that are `setup`'s. */
export function ownStrays(copy: Copy, strays: readonly string[]): string[] {
  if (strays.length === 0) return [];
  const left = readSetupLeft(copy);
  return strays.filter((stray) => !isLeftAlone(copy, left, relativeStray(copy, stray)));
}

/** As it is seen from the copy. */
export function relativeStray({ state }: Copy, stray: string): string {
  return posix.relative(state.path, stray) + (stray.endsWith('/') ? '/' : '');
}

/** The entries that stand in for `setup`'s files. One gives way where a file of the agent's needs its name. */
export async function beforeSetup(
  staging: StagingRepository,
  copy: Copy,
  alone: readonly LeftFile[],
  files: readonly RawPath[],
  base: IndexFile,
): Promise<IndexEntry[]> {
  if (alone.length === 0) return [];
  const [names, folders] = [new Set(files), foldersOf(files)];
  const entries = alone.flatMap(({ before, path }) =>
    !before || folders.has(path) || liesIn(names, path) ? [] : before,
  );
  const work = entries.filter((entry) => !base.has(entry.path, entry)).map(({ id }) => id);
  if (work.length > 0) {
    await staging.adopt(join(setupFolder(copy), 'objects'), work, []);
    await staging.adoptLfs(join(setupFolder(copy), 'lfs/objects'));
  }
  return entries;
}
