import { join } from 'node:path';
import { GitError } from '../../git/git-error.js';
import { copyIndex, entryAt, namesIn } from '../../git/plain-file.js';
import { type DiffEntry, GITLINK } from '../../git/raw-diff.js';
import { fromRaw, joinRaw, type RawPath, rawIn } from '../../git/raw-paths.js';
import type { Gitlinks } from '../../neighbour/gitlinks.js';
import { factsAfter } from '../trees/checkout.js';
import { few, Hold } from '../workspace-errors.js';
import type { Copy } from './copy.js';
import { readStaged, type Staged } from './staged.js';
import { readStatus, type Status } from './status.js';
import type { Workbench } from './workbench.js';

/** A copy's files as git would commit them. */
export interface Snapshot {
  /** Null when they are those of the commit that the copy was made from. */
  readonly tree: string | null;
  /** An index of that tree, on the workbench; null with `tree`. */
  readonly index: string | null;
  readonly gitlinks: Gitlinks;
  readonly ignored: readonly string[];
  readonly nested: readonly string[];
  /** Why the tree is not all of the agent's work, or not only that. */
  readonly fault: Hold | null;
}

/** Reads the files with the daemon's own index, which knows what they looked like before the agent came. */
export async function takeSnapshot(bench: Workbench, copy: Copy): Promise<Snapshot> {
  const index = join(bench.gitDir, 'index');
  const own = { workTree: copy.path, indexFile: index };
  const staged = await readStaged(bench, copy);
  const tracking = staged.changes.filter((change) => changesTracking(copy, change));
  if (tracking.length > 0) {
    await copyIndex(copy.index, index);
    await bench.run(['update-index', '-z', '--index-info'], {
      ...own,
      input: joinRaw(tracking.map(indexLine)),
    });
  }
  const status = await readStatus(
    bench,
    tracking.length > 0 ? own : { ...own, indexFile: copy.index },
    copy.state.commit,
  );
  const sorted = sortChanges(copy, status);
  if (sorted.deleted.length > 0 && !entryAt(join(copy.path, '.git'))) {
    throw new Hold(
      'copy_damaged',
      `${copy.state.path} has lost its .git along with other files, as if it were being removed. The next attempt puts the missing files back.`,
    );
  }
  const found = {
    gitlinks: new Map(factsAfter(copy.state, copy.state.commit, tracking).gitlinks),
    ignored: status.ignored,
    nested: sorted.nested,
  };
  if (tracking.length + sorted.files.length + sorted.deleted.length === 0)
    return { ...found, tree: null, index: null, fault: faultOf(staged, sorted) };

  if (tracking.length === 0) await copyIndex(copy.index, index);
  if (sorted.deleted.length > 0)
    await bench.run(['update-index', '--force-remove', '-z', '--stdin'], {
      ...own,
      input: joinRaw(sorted.deleted),
    });
  const add = ['update-index', '--add', '--replace', '-z', '--stdin'];
  const { exitCode, stderr } = await bench.git.attempt(
    add,
    bench.options({ ...own, input: joinRaw(sorted.files) }),
  );
  const refused = [...stderr.matchAll(/^Ignoring path (.*)|^error: open\("(.*)"\): Permission denied/gm)].map(
    ([, name, file]) => name ?? file ?? '',
  );
  if (exitCode !== 0)
    throw refused.length > 0 ? unreadable(refused) : GitError.from('update-index', exitCode, stderr);
  const fault = faultOf(staged, { ...sorted, unreadable: [...sorted.unreadable, ...refused] });
  return { ...found, tree: await bench.run(['write-tree'], own), index, fault };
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
