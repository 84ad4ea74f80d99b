import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { git, run } from '../lib/shell.mjs';

const on = (branch) => (branch ? ['--no-track', '-b', branch] : ['--detach']);

async function check(path) {
  if (await git(path, 'status', '--porcelain')) throw new Error(`${path} has work that was not committed.`);
}

/** A new worktree for each task, removed afterwards. */
export const plain = {
  async open(mirror, branch, commit) {
    const path = `${mirror}.tree`;
    await git(mirror, 'worktree', 'prune');
    await git(mirror, 'worktree', 'add', '-q', ...on(branch), path, commit);
    const close = () => check(path).then(() => git(mirror, 'worktree', 'remove', '--force', path));
    return { path, close };
  },
};

/** One worktree for all tasks. It is checked and cleaned when the next task comes or, if `early`, after a hand-in. The folder `kept` stays. */
export const reuse = (early, kept) => ({
  async open(mirror, branch, commit) {
    const path = `${mirror}.tree`;
    const clean = () =>
      check(path).then(() => git(path, 'clean', '-q', '-ffdx', ...(kept ? ['-e', kept] : [])));
    if (existsSync(path)) {
      if (!early) await clean();
      await git(path, 'checkout', '-q', '--force', ...on(branch), commit);
    } else await git(mirror, 'worktree', 'add', '-q', ...on(branch), path, commit);
    return { path, close: () => early && clean() };
  },
});

export const sandcastle = (setup) => ({
  async open(mirror, branch, commit) {
    const { createWorktree } = await import('@ai-hero/sandcastle');
    const branchStrategy = { type: 'branch', branch: branch ?? `pin/${randomUUID()}`, baseBranch: commit };
    const hooks = setup && { host: { onWorktreeReady: [{ command: setup, timeoutMs: 600_000 }] } };
    const worktree = await createWorktree({ cwd: mirror, branchStrategy, hooks });
    return { path: worktree.worktreePath, close: () => worktree.close() };
  },
});

/** Runs a shell line in each tree before the agent starts. */
export const withSetup = (trees, line, ...args) => ({
  async open(...where) {
    const tree = await trees.open(...where);
    await run('sh', ['-c', line, ...args], { cwd: tree.path });
    return tree;
  },
});

export const withHardLinks = (trees, folder) => withSetup(trees, 'cp -al "$0" .', folder);
