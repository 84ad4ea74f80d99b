import { join } from 'node:path';
import { GitError } from '../../git/git-error.js';
import { type IndexEntry, IndexFile } from '../../git/index-file.js';
import { writeLooseObject } from '../../git/loose-objects.js';
import { copyIndex, entryAt, namesIn } from '../../git/plain-file.js';
import { type DiffEntry, GITLINK } from '../../git/raw-diff.js';
import { fromRaw, joinRaw, type RawPath, rawIn } from '../../git/raw-paths.js';
import type { Gitlinks } from '../../neighbour/gitlinks.js';
import { factsAfter } from '../trees/checkout.js';
import { few, Hold } from '../workspace-errors.js';
import type { Copy } from './copy.js';
import { readStaged, type Staged } from './staged.js';
import { readStatus, type Status } from './status.js';
import { isUnedited } from './unedited.js';
import type { StagingRepository } from './staging-repository.js';

/** A copy's files as git would commit them. */
export interface Snapshot {
  /** Null when they are those of the commit that the copy was made from. */
  readonly tree: string | null;
  /** An index of that tree, on the staging repository; null with `tree`. */
  readonly index: string | null;
  readonly gitlinks: Gitlinks;
  readonly ignored: readonly string[];
  readonly nested: readonly string[];
  /** Why the tree is not all of the agent's work, or not only that. */
  readonly fault: Hold | null;
}

/** Reads the files with the daemon's own index, which knows what they looked like before the agent came. */
export async function takeSnapshot(staging: StagingRepository, copy: Copy): Promise<Snapshot> {
  const index = join(staging.gitDir, 'index');
  const staged = await readStaged(staging, copy);
  const tracking = staged.changes.filter(
    (change) => staged.normalised.has(change.path) || changesTracking(copy, change),
  );
  const where = { workTree: copy.path, indexFile: tracking.length > 0 ? index : copy.index };
  if (tracking.length > 0) {
    await copyIndex(copy.index, index);
    await staging.run(['update-index', '-z', '--index-info'], {
      ...where,
      input: joinRaw(tracking.map(indexLine)),
    });
  }
  const reading = readStatus(staging, where, copy.state.commit);
  reading.catch(() => undefined);
  const before = IndexFile.read(where.indexFile, copy.store.objectFormat);
  const status = await reading;

  const sorted = sortChanges(copy, { ...status, changed: await edited(copy, status, staged, before) });
  if (sorted.deleted.length > 0 && !entryAt(join(copy.path, '.git'))) {
    throw new Hold(
      'copy_damaged',
      `${copy.state.path} has lost its .git along with other files, as if it were being removed. The next attempt puts the missing files back.`,
    );
  }
  const gitlinks = new Map(factsAfter(copy.state, copy.state.commit, tracking).gitlinks);
  const found = { gitlinks, ignored: status.ignored, nested: sorted.nested };
  if (tracking.length + sorted.files.length + sorted.deleted.length === 0)
    return { ...found, tree: null, index: null, fault: faultOf(staged, sorted) };

  const unread = new Set(tracking.filter(isNewFile).map(({ path }) => path));
  const added = await addFiles(staging, copy, sorted.files, (path) =>
    unread.has(path) ? null : before.find(path),
  );
  const patched = before.patched(
    [...unread, ...sorted.files, ...sorted.deleted],
    added.index ? [added.index] : [],
  );
  for (const object of patched.trees) writeLooseObject(staging.objectsDir, object);
  patched.write(index);
  return {
    ...found,
    tree: patched.tree,
    index,
    fault: faultOf(staged, { ...sorted, unreadable: [...sorted.unreadable, ...added.refused] }),
  };
}

/** The changed files, less those that only git's conversions would change and that the agent has not staged. */
async function edited(copy: Copy, { changed }: Status, staged: Staged, index: IndexFile): Promise<RawPath[]> {
  const stagedPaths = new Set(staged.changes.map(({ path }) => path));
  const files: RawPath[] = [];
  for (const path of changed) {
    const entry = stagedPaths.has(path) ? null : index.find(path);
    if (!entry || !(await isUnedited(copy, entry))) files.push(path);
  }
  return files;
}

/** Git is told what each file was, because it leaves alone the line endings of one that was committed with CRLF. */
async function addFiles(
  staging: StagingRepository,
  copy: Copy,
  files: readonly RawPath[],
  earlier: (path: RawPath) => IndexEntry | null,
): Promise<{ index: IndexFile | null; refused: string[] }> {
  if (files.length === 0) return { index: null, refused: [] };
  const refusedIn = (stderr: string): string[] =>
    [...stderr.matchAll(/^Ignoring path (.*)|^error: open\("(.*)"\): Permission denied/gm)].map(
      ([, name, file]) => name ?? file ?? '',
    );
  try {
    const entries = files.flatMap((path) => earlier(path) ?? []);
    const { index, stderr } = await staging.onFewFiles(
      copy.path,
      entries,
      ['update-index', '--add', '-z', '--stdin'],
      joinRaw(files),
    );
    return { index, refused: refusedIn(stderr) };
  } catch (error) {
    const refused = error instanceof GitError ? refusedIn(error.stderr) : [];
    throw refused.length > 0 ? unreadable(refused) : error;
  }
}

function isNewFile({ mode, status }: DiffEntry): boolean {
  return mode !== GITLINK && status !== 'D';
}

/** The agent's index decides which paths are tracked, and where submodules point. Content comes from the disk. */
function changesTracking({ path: folder }: Copy, { path, status, mode, oldMode }: DiffEntry): boolean {
  if (status === 'U') return false;
  if (mode !== GITLINK) return status === 'A' || status === 'D' || oldMode === GITLINK;
  // A nested repository whose `.git` has since been removed is a plain folder again.
  return (
    oldMode === GITLINK ||
    !!entryAt(rawIn(folder, `${path}/.git`)) ||
    namesIn(rawIn(folder, path)).length === 0
  );
}

/** A file gets an id that no content has, so that git reads it from the disk. */
function indexLine({ mode, id, path }: DiffEntry): RawPath {
  return `${mode} ${mode === GITLINK ? id : '1'.repeat(id.length)}\t${path}`;
}

interface Sorted extends Pick<Status, 'deleted' | 'nested' | 'unreadable'> {
  readonly files: readonly RawPath[];
}

/** A tracked file may have become a repository, a FIFO or a socket. */
function sortChanges(copy: Copy, status: Status): Sorted {
  const sorted = {
    files: [] as RawPath[],
    deleted: [...status.deleted],
    nested: [...status.nested],
    unreadable: [...status.unreadable],
  };
  for (const path of status.changed) {
    const entry = entryAt(rawIn(copy.path, path));
    if (entry?.isFile() || entry?.isSymbolicLink()) sorted.files.push(path);
    else if (!entry) sorted.deleted.push(path);
    else (entry.isDirectory() ? sorted.nested : sorted.unreadable).push(fromRaw(path));
  }
  return sorted;
}

function faultOf({ changes, skipped }: Staged, sorted: Sorted): Hold | null {
  const unmerged = changes.filter(({ status }) => status === 'U').map(({ path }) => fromRaw(path));
  if (unmerged.length > 0)
    return new Hold(
      'unfinished_merge',
      `A conflict is unresolved in ${few(unmerged)}. Resolve it, and mark each file with "git add".`,
    );
  if (skipped.length > 0) {
    return new Hold(
      'sparse_checkout',
      `Tracked files are missing from a sparse checkout: ${few(skipped.map(fromRaw))}. Run "git sparse-checkout disable", or clear their skip-worktree bit.`,
    );
  }
  if (sorted.nested.length > 0) return nestedRepository(sorted.nested);
  return sorted.unreadable.length > 0 ? unreadable(sorted.unreadable) : null;
}

export function nestedRepository(folders: readonly string[]): Hold {
  return new Hold(
    'nested_repository',
    `${few(folders)} is a git repository of its own, so its files cannot be committed. Remove the .git inside it, or ignore the folder.`,
  );
}

function unreadable(paths: readonly string[]): Hold {
  return new Hold(
    'unreadable_files',
    `Git cannot read or store ${few(paths)}. Make it a readable file or folder with an ordinary name, or remove it.`,
  );
}
