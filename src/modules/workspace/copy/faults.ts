import { paced } from '../../concurrency/paced.js';
import { entryAt } from '../../git/plain-file.js';
import { fromRaw, type RawPath, rawIn } from '../../git/raw-paths.js';
import { few, Hold } from '../workspace-errors.js';
import { unreadable } from './add-files.js';
import type { Copy } from './copy.js';
import type { Staged } from './staged.js';
import type { Status } from './status.js';

interface Sorted extends Pick<Status, 'deleted' | 'nested' | 'unreadable'> {
  readonly files: readonly RawPath[];
}

/** A tracked file may have become a repository, a FIFO or a socket. */
export async function sortChanges(copy: Copy, status: Status): Promise<Sorted> {
  const sorted = {
    files: [] as RawPath[],
    deleted: [...status.deleted],
    nested: [...status.nested],
    unreadable: [...status.unreadable],
  };
  for await (const path of paced(status.changed)) {
    const entry = entryAt(rawIn(copy.path, path));
    if (entry?.isFile() || entry?.isSymbolicLink()) sorted.files.push(path);
    else if (!entry) sorted.deleted.push(path);
    else (entry.isDirectory() ? sorted.nested : sorted.unreadable).push(fromRaw(path));
  }
  return sorted;
}

export function faultOf({ changes, skipped }: Staged, sorted: Sorted): Hold | null {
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
