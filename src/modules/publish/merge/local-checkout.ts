import { readdir } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { ifMissing } from '../../errors/errors.js';
import type { GitConfig } from '../../git/git-environment.js';
import { entryAt, readPlainFile } from '../../git/plain-file.js';
import type { DiffEntry } from '../../git/raw-diff.js';
import { fromRaw, rawIn, type RawPath } from '../../git/raw-paths.js';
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

/** Refuses the two states that git takes for a clean tree: a stopped rebase, and an ignored file in the way. */
export async function assertUpdatable(
  repository: string,
  target: string,
  changes: () => Promise<DiffEntry[]>,
): Promise<void> {
  for (const { gitDir, tree } of await worktreesOf(repository)) {
    const namesTarget = (file: string): boolean =>
      readPlainFile(join(gitDir, file))
        ?.trim()
        .replace(/^(ref: )?refs\/heads\//, '') === target;
    if (OPERATION_FILES.some(namesTarget)) throw dirty(target, 'in the middle of a rebase or bisection');
    const obstacle = tree && namesTarget('HEAD') && findObstacle(tree, await changes());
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

async function worktreesOf(repository: string): Promise<{ gitDir: string; tree: string | null }[]> {
  const common = gitFolder(repository);
  const names = (await readdir(join(common, 'worktrees')).catch(ifMissing)) ?? [];
  const linked = names.map((name) => {
    const gitDir = join(common, 'worktrees', name);
    const link = readPlainFile(join(gitDir, 'gitdir'))?.trim();
    return { gitDir, tree: link ? dirname(resolve(gitDir, link)) : null };
  });
  const elsewhere = common === repository ? null : repository;
  return [{ gitDir: common, tree: common.endsWith('/.git') ? dirname(common) : elsewhere }, ...linked];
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
