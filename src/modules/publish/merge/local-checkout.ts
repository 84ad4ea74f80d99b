import type { GitConfig } from '../../git/git-environment.js';
import { entryAt } from '../../git/plain-file.js';
import type { DiffEntry } from '../../git/raw-diff.js';
import { fromRaw, rawIn, type RawPath } from '../../git/raw-paths.js';
import { worktreesOf } from '../../git/worktrees.js';
import { MergeError } from './merge-error.js';

const DIRTY =
  /Working directory has (un)?staged changes|Could not update working tree|Up-to-date check failed/;

/** Has git on this host move a checked-out branch together with its files, which it does only in a clean tree. */
export function updatingCheckout(remote: string): GitConfig {
  return [[`remote.${remote}.receivepack`, 'git -c receive.denyCurrentBranch=updateInstead receive-pack']];
}

/** Refuses the two states that git takes for a clean tree: a stopped rebase, and an ignored file in the way. */
export async function assertUpdatable(
  repository: string,
  target: string,
  changes: () => Promise<DiffEntry[]>,
): Promise<void> {
  for (const worktree of worktreesOf(repository)) {
    if (worktree.returnsTo(target)) throw dirty(target, 'in the middle of a rebase or bisection');
    const obstacle = worktree.tree && worktree.isOn(target) && findObstacle(worktree.tree, await changes());
    if (obstacle) throw dirty(target, `with the untracked ${fromRaw(obstacle)} in the way`);
  }
}

/** The error for a refusal that was caused by uncommitted work; null for any other. */
export function dirtyCheckout(refusal: string, target: string): MergeError | null {
  return DIRTY.test(refusal) ? dirty(target, 'with uncommitted changes') : null;
}

function dirty(target: string, state: string): MergeError {
  return new MergeError(
    'checkout_dirty',
    `${target} is checked out ${state}. Clear that up, and retry the task.`,
  );
}

/** Something untracked that lies where the changes add a file, or where they need a folder. */
function findObstacle(tree: string, changes: readonly DiffEntry[]): RawPath | undefined {
  const pathsOf = (wanted: string): RawPath[] =>
    changes.filter(({ status }) => status === wanted).map(({ path }) => path);
  const added = new Set(pathsOf('A'));
  const tracked = new Set(pathsOf('D').flatMap(withFolders));
  return [...new Set([...added].flatMap(withFolders))].find((path) => {
    const entry = tracked.has(path) ? undefined : entryAt(rawIn(tree, path));
    return entry && (added.has(path) || !entry.isDirectory());
  });
}

function withFolders(path: RawPath): RawPath[] {
  return path.split('/').map((_name, index, names) => names.slice(0, index + 1).join('/'));
}
