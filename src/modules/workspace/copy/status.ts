import type { GitOptions } from '../../git/git.js';
import { GitError } from '../../git/git-error.js';
import { fromRaw, type RawPath, splitRaw } from '../../git/raw-paths.js';
import type { StagingRepository } from '../staging/staging-repository.js';

/** How a tree differs from an index. */
export interface Status {
  /** Files that are new or not the same. */
  readonly changed: readonly RawPath[];
  readonly deleted: readonly RawPath[];
  /** A folder that is ignored as a whole ends in a slash. */
  readonly ignored: readonly string[];
  /** Folders of installed packages that nothing ignores, once they have been taken out of `changed`. */
  readonly dependencies?: readonly string[];
  /** Folders that are repositories of their own. */
  readonly nested: readonly string[];
  readonly unreadable: readonly string[];
}

/** Submodules are passed over: git would run their own filters and monitors. */
const STATUS = [
  'status',
  '--porcelain',
  '-z',
  '--untracked-files=all',
  '--ignored=matching',
  '--ignore-submodules=all',
  '--no-renames',
];
const UNREADABLE =
  /could not open directory '(.*)'|^(?:error: open\(")?([^:\n]*?)(?:"\))?: Permission denied/gm;

/** One walk of the tree. `commit` is what the index was made from. */
export async function readStatus(
  staging: StagingRepository,
  where: GitOptions,
  commit: string,
): Promise<Status> {
  staging.setHead(commit);
  const { exitCode, stdout, stderr } = await staging.git.attempt(STATUS, staging.options(where));
  if (exitCode !== 0) throw GitError.from('status', exitCode, stderr);
  const status = {
    changed: [] as RawPath[],
    deleted: [] as RawPath[],
    ignored: [] as string[],
    nested: [] as string[],
  };
  for (const line of splitRaw(stdout)) {
    const path = line.slice(3);
    if (line[1] === '!') status.ignored.push(fromRaw(path));
    else if (line[1] === 'D') status.deleted.push(path);
    else if (path.endsWith('/')) status.nested.push(fromRaw(path.slice(0, -1)));
    else if (line[1] !== ' ') status.changed.push(path);
  }
  return {
    ...status,
    unreadable: [...stderr.matchAll(UNREADABLE)].map(([, folder, file]) => folder ?? file ?? ''),
  };
}
