import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../config/errors.js';
import type { GitConfig } from '../../git/git-environment.js';
import { readPlainFile } from '../../git/plain-file.js';
import { gitFolder } from '../../process/sandbox/git-paths.js';
import { MergeError } from './merge-error.js';

const DIRTY =
  /Working directory has (un)?staged changes|Could not update working tree|Up-to-date check failed/;
/** Each names the branch that a stopped rebase or bisection will go back to. */
const OPERATION_FILES = ['rebase-merge/head-name', 'rebase-apply/head-name', 'BISECT_START'];

/** Has git on this host move a checked-out branch together with its files, which it does only in a clean tree. */
export function updatingCheckout(remote: string): GitConfig {
  return [[`remote.${remote}.receivepack`, 'git -c receive.denyCurrentBranch=updateInstead receive-pack']];
}

/** Git takes a tree that is stopped in a rebase for a clean one, and would change its files. */
export async function assertNoOperationOn(repository: string, target: string): Promise<void> {
  const gitDir = gitFolder(repository);
  const linked = (await readdir(join(gitDir, 'worktrees')).catch(ifMissing)) ?? [];
  const folders = [gitDir, ...linked.map((name) => join(gitDir, 'worktrees', name))];
  const branches = folders.flatMap((folder) =>
    OPERATION_FILES.map((file) => readPlainFile(join(folder, file))),
  );
  if (branches.some((branch) => branch?.trim().replace(/^refs\/heads\//, '') === target)) {
    throw new MergeError(
      'checkout_dirty',
      `${target} is being rebased or bisected in your checkout. Finish that, and retry.`,
    );
  }
}

/** The error for a refusal that was caused by uncommitted work; null for any other. */
export function dirtyCheckout(refusal: string, target: string): MergeError | null {
  if (!DIRTY.test(refusal)) return null;
  return new MergeError(
    'checkout_dirty',
    `${target} is checked out with uncommitted changes, or with untracked files in the way. Commit or stash them, and retry.`,
  );
}
