import { GitError } from '../../git/git-error.js';
import type { Git } from '../../git/git.js';
import type { Mirror } from '../../mirror/mirror.js';
import { MergeError } from './merge-error.js';

const USAGE_ERROR = 129;

export type MergeAttempt = { readonly merge: string } | { readonly conflicts: readonly string[] };

/** Makes the merge commit among the mirror's objects, with no working copy and no ref. */
export async function createMergeCommit(
  git: Git,
  { gitDir }: Mirror,
  parents: readonly [target: string, commit: string],
  message: string,
  signal: AbortSignal,
): Promise<MergeAttempt> {
  const options = { gitDir, cwd: gitDir, signal };
  const args = ['merge-tree', '--write-tree', '-z', '--name-only', '--no-messages', ...parents];
  const { exitCode, stdout, stderr } = await git.attempt(args, options);
  const [tree, ...conflicts] = stdout.toString().split('\0').filter(Boolean);
  if (stderr.includes('unrelated histories')) {
    throw new MergeError('unrelated_histories', 'The branch and the target have no commit in common.');
  }
  if (exitCode === USAGE_ERROR) throw new MergeError('git_unavailable', 'Merging needs git 2.38 or later.');
  if (!tree || exitCode > 1) throw GitError.from('merge-tree', exitCode, stderr);
  if (exitCode === 1) return { conflicts };
  const links = parents.flatMap((parent) => ['-p', parent]);
  return { merge: await git.run(['commit-tree', tree, ...links], { ...options, input: `${message}\n` }) };
}
