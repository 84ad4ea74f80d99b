import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { createForge, git } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { openPool, repositoryAt, sh } from '../pool.js';

const LOCK =
  'import fcntl, sys; f = open(sys.argv[1], "a"); fcntl.flock(f, fcntl.LOCK_EX | fcntl.LOCK_NB); print(1, flush=True); sys.stdin.read()';

/** A pool as the Python runner leaves it: worktrees cut straight from the operator's mirrors. */
function setUp() {
  const folder = scratch();
  const root = join(folder, 'data/worktrees');
  const forge = createForge(folder, 'service', { 'a.txt': 'a\n', 'b.txt': 'b\n', '.gitignore': 'out/\n' });
  const sdk = createForge(folder, 'sdk');
  const superproject = createForge(folder, 'super');
  superproject.commit({}, { sdk: sdk.first });
  const [mirror, sdkMirror] = [forge, sdk].map(
    ({ path }, at) => (git(folder, 'clone', '-q', '--bare', path, `${at}.git`), join(folder, `${at}.git`)),
  );
  git(mirror, 'config', 'user.name', 'Agent');
  git(mirror, 'config', 'user.email', 'agent@example.invalid');
  const cut = (id: string, script: string) => {
    git(mirror, 'worktree', 'add', '-q', '-b', `task/${id}`, join(root, id, 'service'), 'main');
    git(mirror, 'config', `branch.task/${id}.controlPlaneBase`, 'main');
    git(mirror, 'config', `branch.task/${id}.controlPlaneBaseCommit`, forge.first);
    git(sdkMirror, 'worktree', 'add', '-q', '--detach', join(root, id, 'sdk'), sdk.first);
    sh(join(root, id, 'service'), script);
  };
  const open = (env: Record<string, string> = {}) =>
    openPool(folder, repositoryAt('', { source: { kind: 'mirror', path: mirror, remote: 'origin' } }), env, {
      neighbours: [{ path: 'sdk', source: { kind: 'mirror', path: sdkMirror, remote: null } }],
      superproject: { source: { kind: 'forge', url: superproject.path }, ref: 'HEAD' },
    });
  return { root, forge, mirror, sdkMirror, cut, open };
}

describe('a pool left by the Python runner', () => {
  it('is taken over with its commits, staged and unstaged changes', async () => {
    const { root, forge, mirror, sdkMirror, cut, open } = setUp();
    cut(
      'T-1',
      'echo 1 > one; git add one; git commit -qm one; mkdir out; echo 2 > out/two; git add -f out/two; echo 3 > three; rm b.txt',
    );
    forge.commit({ later: '1' });
    const done = await (await open()).attempt('T-1', 'git status --short; git remote');
    expect(done).toMatchObject({
      status: 'published',
      output: 'D b.txt\nA  out/two\n?? three',
      workspace: { reused: true, forkPoint: forge.first },
    });
    expect(forge.git('diff', '--name-status', 'main...task/T-1')).toBe(
      'D\tb.txt\nA\tone\nA\tout/two\nA\tthree',
    );
    expect(existsSync(join(root, 'T-1'))).toBe(false);
    for (const each of [mirror, sdkMirror]) expect(git(each, 'worktree', 'list')).not.toContain('T-1');
  });

  it('keeps a changed neighbour, a stopped merge and a detached commit', async () => {
    const { forge, cut, open } = setUp();
    cut('T-1', 'echo edit >> ../sdk/README.md');
    cut(
      'T-2',
      'git checkout -qb x; echo 1 > a.txt; git commit -qam 1; git checkout -q -; echo 2 > a.txt; git commit -qam 2; git merge x || true',
    );
    cut('T-3', 'git checkout -q --detach; echo 1 > one; git add one; git commit -qm one');
    const { attempt } = await open();
    expect(await attempt('T-1', 'tail -1 ../sdk/README.md')).toMatchObject({
      hold: 'neighbour_modified',
      output: 'edit',
    });
    expect((await attempt('T-2', 'true')).hold).toBe('unfinished_merge');
    expect((await attempt('T-2', 'echo 3 > a.txt; git commit -qam both')).status).toBe('published');
    await attempt('T-3', 'true');
    expect(forge.git('show', 'task/T-3:one')).toBe('1');
  });

  it('does not take a half-made worktree for deletions', async () => {
    const { cut, open } = setUp();
    cut('T-1', 'admin=$(git rev-parse --git-dir); rm b.txt $admin/index; echo initializing > $admin/locked');
    expect(await (await open()).attempt('T-1', 'cat b.txt')).toMatchObject({
      status: 'no_changes',
      output: 'b',
    });
  });

  it('counts towards the budget, which evicts only what is clean', async () => {
    const { root, cut, open } = setUp();
    cut('clean', 'true');
    cut('dirty', 'echo 1 > one');
    await (await open({ CONTROL_PLANE_AGENT_MAX_WORKSPACES: '0' })).housekeeping.sweep();
    expect(['clean', 'dirty/service/one'].map((path) => existsSync(join(root, path)))).toEqual([false, true]);
  });

  it('shares its locks with this runner, both ways', async () => {
    const { root, open } = setUp();
    const { acquire, release } = await open();
    const lock = join(root, '.locks/T-1.lock');
    mkdirSync(join(root, '.locks'), { recursive: true });
    const python = spawn('python3', ['-c', LOCK, lock]);
    onTestFinished(() => void python.kill());
    await once(python.stdout, 'data');
    await expect(acquire('T-1')).rejects.toMatchObject({ code: 'workspace_busy' });
    python.stdin.end();
    await once(python, 'exit');

    const workspace = await acquire('T-1');
    expect(spawnSync('python3', ['-c', LOCK, lock], { encoding: 'utf8' }).stderr).toContain(
      'BlockingIOError',
    );
    await release(workspace, 'kept');
    expect(spawnSync('python3', ['-c', LOCK, lock]).status).toBe(0);
  });
});
