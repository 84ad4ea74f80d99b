import { existsSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { createForge, git } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';
import { openPool, repositoryAt, sh, TOKEN } from './pool.js';

async function setUp(env: Record<string, string> = {}) {
  const folder = scratch();
  const forge = createForge(folder, 'service', {
    'a.txt': 'a\n',
    'src/b.txt': 'b\n',
    '.gitignore': 'out/\n*.log\n',
  });
  const files = (id: string) => forge.git('ls-tree', '-r', '--name-only', `task/${id}`).split('\n');
  const review = (id: string, changes: Record<string, string>) => {
    git(forge.checkout, 'fetch', '-q');
    git(forge.checkout, 'checkout', '-q', '-B', `task/${id}`, `origin/task/${id}`);
    const commit = forge.commit(changes);
    git(forge.checkout, 'checkout', '-q', 'main');
    return commit;
  };
  return { folder, forge, files, review, ...(await openPool(folder, forge.path, env)) };
}

describe('one attempt', () => {
  it('publishes the files as they are on disk, and removes the container', async () => {
    const { forge, files, attempt, root, mirror } = await setUp();
    const done = await attempt(
      'T-1',
      'echo new > c.txt; rm a.txt; chmod +x src/b.txt; mkdir out; echo 1 > out/kept; echo 2 > out/junk; git add -f out/kept',
    );
    expect(done).toMatchObject({
      status: 'published',
      leftOut: ['out/junk'],
      diffstat: { files: 4, insertions: 2, deletions: 1 },
    });
    expect(files('T-1')).toEqual(['.gitignore', 'c.txt', 'out/kept', 'src/b.txt']);
    expect(forge.git('log', '--format=%H %s %P', '-1', 'task/T-1')).toBe(
      `${done.head} T-1: Do it ${forge.first}`,
    );
    expect(done.artifact.metadata).toMatchObject({ repository: 'repo:service', targetBranch: 'main' });
    expect(existsSync(join(root, 'T-1'))).toBe(false);
    expect(git(mirror, 'fsck', '--strict', '--no-dangling')).toBe('');
  });

  it('follows a file that becomes a folder, a folder that becomes a link, and a name that is not UTF-8', async () => {
    const { forge, attempt } = await setUp();
    await attempt(
      'T-1',
      `rm -r a.txt src; mkdir a.txt; echo 1 > a.txt/in; ln -s a.txt src; echo 1 > "$(printf 'caf\\351')"`,
    );
    expect(forge.git('ls-tree', '-r', '--name-only', 'task/T-1').split('\n')).toEqual([
      '.gitignore',
      'a.txt/in',
      '"caf\\351"',
      'src',
    ]);
  });

  it('keeps side branches, stashes and abandoned commits on refs of the mirror', async () => {
    const { attempt, mirror, files } = await setUp();
    const done = await attempt(
      'T-1',
      `git checkout -qb side; echo s > s; git add s; git commit -qm side; git tag -am note v1
       git checkout -q --detach main; echo d > d; git add d; git commit -qm loose; git checkout -q task/T-1
       echo 1 >> a.txt; git stash -q; echo 2 >> a.txt; git stash -q; echo real > real`,
    );
    expect(
      done.savedRefs.map((ref: string) => git(mirror, 'log', '-1', '--format=%s', ref).slice(0, 4)).sort(),
    ).toEqual(['WIP ', 'WIP ', 'loos', 'side']);
    expect(files('T-1')).toEqual(['.gitignore', 'a.txt', 'real', 'src/b.txt']);
    expect(
      (await attempt('T-2', 'git stash list; git for-each-ref --format="%(refname:short)"')).output,
    ).toBe('main\ntask/T-2\norigin/HEAD\norigin/main');
  });

  it.each([
    ['nested_repository', 'git init -q app; echo x > app/x', 'rm -rf app/.git'],
    [
      'nested_repository',
      'git init -q app; cd app; echo x > x; git add x; git -c user.name=a -c user.email=a@b commit -qm x; cd ..; git add app 2>/dev/null',
      'rm -rf app/.git',
    ],
    [
      'sparse_checkout',
      'git sparse-checkout set --no-cone /a.txt; echo x >> a.txt',
      'git sparse-checkout disable',
    ],
    [
      'unfinished_merge',
      'echo 1 > a.txt; git stash -q; echo 2 > a.txt; git commit -qam 2; git stash pop || true',
      'echo 3 > a.txt; git add a.txt',
    ],
    [
      'unfinished_merge',
      'git checkout -qb x; echo 1 > a.txt; git commit -qam 1; git checkout -q -; echo 2 > a.txt; git commit -qam 2; git merge x || git commit -qam both',
      'echo 3 > a.txt',
    ],
    [
      'branch_switched',
      'echo 1 > a.txt; git commit -qam 1; git checkout -q main; echo x > x',
      'git checkout -q task/T-1',
    ],
    ['unreadable_files', 'rm a.txt; mkfifo a.txt', 'rm a.txt'],
    ['copy_damaged', 'find . -mindepth 1 -delete', 'echo x > x'],
    ['copy_damaged', 'echo x > x; rm .git; git init -q', 'rm -rf .git'],
    ['copy_damaged', 'echo x > x; rm -rf ../.repositories', 'git status'],
  ])('holds with %s, and lets the next attempt mend it: %s', async (code, harm, mend) => {
    const { forge, attempt } = await setUp();
    expect((await attempt('T-1', harm)).hold).toBe(code);
    expect(forge.git('branch', '--list', 'task/*')).toBe('');
    const next = await attempt('T-1', mend);
    expect(next).toMatchObject({ status: 'published' });
    expect(forge.git('ls-tree', '-r', 'task/T-1')).toMatch(/^(?![^]*160000)[^]*src\/b.txt/);
  });
});

describe('a held secret', () => {
  it('stays out of the mirror, and out of the history that a later attempt publishes', async () => {
    const { forge, attempt, mirror, root, files } = await setUp();
    const first = await attempt('T-1', 'echo ok > ok');
    const held = await attempt(
      'T-1',
      `echo ${TOKEN} > key; echo work > work; git add -A; git commit -qm key; git rm -q key; git commit -qm gone`,
    );
    expect(held.hold).toBe('secret_detected');
    const done = await attempt('T-1', 'true');
    expect(done.status).toBe('published');
    expect(forge.git('rev-parse', 'task/T-1^')).toBe(first.head);
    expect(files('T-1')).toContain('work');
    for (const repository of [mirror, forge.path])
      expect(git(repository, 'cat-file', '--batch-all-objects', '--batch')).not.toContain(TOKEN);
    expect(existsSync(join(root, 'T-1'))).toBe(false);
  });

  it('in a stash keeps the container, and does not stop the rest', async () => {
    const { attempt, mirror, root } = await setUp();
    const done = await attempt('T-1', `echo ${TOKEN} >> a.txt; git stash -q; echo ok > ok`);
    expect(done).toMatchObject({
      status: 'published',
      savedRefs: [],
      notes: [expect.stringContaining('stash')],
    });
    expect(git(mirror, 'cat-file', '--batch-all-objects', '--batch')).not.toContain(TOKEN);
    expect(existsSync(join(root, 'T-1'))).toBe(true);
  });
});

describe('a later attempt', () => {
  it("carries uncommitted work over to a reviewer's commit", async () => {
    const { attempt, abandon, review, files } = await setUp();
    await attempt('T-1', 'echo 1 > one');
    await abandon('T-1', 'echo 2 > two');
    const reviewed = review('T-1', { 'note.txt': 'note\n' });
    const done = await attempt('T-1', 'cat note.txt two');
    expect(done).toMatchObject({
      status: 'published',
      output: 'note\n2',
      workspace: { baseCommit: reviewed, reused: true },
    });
    expect(files('T-1')).toEqual(expect.arrayContaining(['note.txt', 'one', 'two']));
  });

  it('can merge a branch that has diverged, and a base that conflicts', async () => {
    const { forge, attempt, abandon, review } = await setUp();
    await attempt('T-1', 'echo mine > a.txt');
    await abandon('T-1', 'echo 2 > two; git add two; git commit -qm two');
    review('T-1', { 'note.txt': 'note\n' });
    const base = forge.commit({ 'a.txt': 'theirs\n' });
    const stuck = await attempt('T-1', 'true');
    expect(stuck).toMatchObject({
      status: 'diverged',
      workspace: {
        notes: [
          expect.stringContaining('git merge forge/task/T-1'),
          expect.stringMatching(/1 commit ahead.*conflicted with it in a\.txt/),
        ],
      },
    });
    const done = await attempt(
      'T-1',
      'git merge -q --no-edit forge/task/T-1; git merge main || true; echo both > a.txt; git commit -qam merged',
    );
    expect(done.status).toBe('published');
    expect(forge.git('merge-base', 'main', 'task/T-1')).toBe(base);
  });

  it('owes a push across a restart', async () => {
    const { folder, forge, attempt, close } = await setUp();
    await attempt('T-0', 'true');
    renameSync(forge.path, `${forge.path}.away`);
    const failed = await attempt('T-1', 'echo 1 > one');
    expect(failed).toMatchObject({ status: 'unreachable', published: false });
    await close();
    renameSync(`${forge.path}.away`, forge.path);

    const next = await openPool(folder, forge.path);
    expect(next.poolStatus.metrics().pushesOwed).toBe(1);
    expect(await next.attempt('T-1', 'true')).toMatchObject({
      status: 'published',
      head: failed.head,
      workspace: { finished: { commit: failed.head, pushOwed: true } },
    });
    expect(next.poolStatus.metrics().pushesOwed).toBe(0);
  });

  it('remembers finished work between its push and its hand-in', async () => {
    const { acquire, publisher, release, poolStatus } = await setUp();
    const first = await acquire('T-1');
    sh(first.path, 'echo 1 > one');
    const evidence = await publisher.commit(first, { title: 'Do it' });
    await publisher.push(first, evidence, { confirm: async () => {}, memo: 'green' });
    await release(first, 'kept');
    expect([poolStatus.holdsWork('T-1', evidence.head!), poolStatus.metrics().pushesOwed]).toEqual([true, 0]);

    const second = await acquire('T-1');
    expect(second.finished).toEqual({ commit: evidence.head, pushOwed: false, memo: 'green' });
    await release(second, 'succeeded');
    expect((await acquire('T-1')).finished).toBeNull();
  });

  it('adds a result commit on top of work in progress', async () => {
    const { forge, acquire, publisher, release, attempt } = await setUp();
    const workspace = await acquire('T-1');
    sh(workspace.path, 'echo 1 > one');
    const evidence = await publisher.commit(workspace, { title: 'Do it', wip: 'drained' });
    expect((await publisher.commit(workspace, { title: 'Do it', wip: 'again' })).head).toBe(evidence.head);
    expect(await publisher.push(workspace, evidence, { confirm: async () => {} })).toMatchObject({
      artifact: null,
      checkpoint: { wip: true, published: true },
    });
    await release(workspace, 'kept');
    await attempt('T-1', 'true');
    expect(forge.git('log', '--format=%s', 'main..task/T-1')).toBe(
      'T-1: Do it\nT-1: work in progress (drained)',
    );
  });

  it('finds its commits after the tree was removed by hand', async () => {
    const { attempt, abandon, files } = await setUp();
    const { path } = await abandon('T-1', 'echo 1 > one; git add one; git commit -qm one');
    sh(path, 'echo 2 > two; git add two; git commit -qm two; git worktree remove --force .');
    await attempt('T-1', 'true');
    expect(files('T-1')).toEqual(['.gitignore', 'a.txt', 'one', 'src/b.txt', 'two']);
  });

  it.each(['.mirrors', '.state', '.tasks'])('keeps its files when the pool has lost %s', async (lost) => {
    const { folder, forge, abandon, close, root } = await setUp();
    await abandon('T-1', 'echo 1 > one; git add one; git commit -qm one; echo 2 > two');
    await close();
    rmSync(join(root, lost), { recursive: true });
    forge.commit({ later: '1' });
    expect((await (await openPool(folder, forge.path)).attempt('T-1', 'git status')).status).toBe(
      'published',
    );
    expect(forge.git('diff', '--name-status', 'main...task/T-1')).toBe('A\tone\nA\ttwo');
  });

  it("survives an operator's own fetch in a mirror made by clone --mirror", async () => {
    const { folder, forge, review, files } = await setUp();
    const path = join(folder, 'own.git');
    git(folder, 'clone', '-q', '--mirror', forge.path, path);
    const { attempt, abandon } = await openPool(
      scratch(),
      repositoryAt('', { source: { kind: 'mirror', path, remote: 'origin' } }),
    );
    await abandon('T-1', 'echo 1 > one; git add one; git commit -qm one');
    git(path, 'fetch', '-q', '--prune');
    await attempt('T-1', 'true');
    await abandon('T-1', 'echo 2 > two');
    review('T-1', { note: '1' });
    git(path, 'fetch', '-q', '--prune');
    expect((await attempt('T-1', 'cat note')).status).toBe('published');
    expect(files('T-1')).toEqual(['.gitignore', 'a.txt', 'note', 'one', 'src/b.txt', 'two']);
  });

  it('works after the volume has moved', async () => {
    const { folder, forge, abandon, close, files } = await setUp();
    await abandon('T-1', 'echo 1 > one');
    await close();
    const elsewhere = scratch();
    renameSync(join(folder, 'data'), join(elsewhere, 'data'));
    expect((await (await openPool(elsewhere, forge.path)).attempt('T-1', 'git status --short')).output).toBe(
      '?? one',
    );
    expect(files('T-1')).toContain('one');
  });

  it('takes another base only while the branch is untouched', async () => {
    const { forge, attempt, abandon, acquire } = await setUp();
    forge.git('branch', 'release', forge.commit({ later: '1' }));
    await abandon('T-1', 'true');
    await abandon('T-2', 'echo 1 > one');
    expect((await attempt('T-1', 'true', { baseBranch: 'release' })).workspace).toMatchObject({
      baseBranch: 'release',
      reused: false,
    });
    await expect(acquire('T-2', { baseBranch: 'release' })).rejects.toMatchObject({ code: 'base_changed' });
  });
});

describe('what checks write', () => {
  const checks = 'echo x >> a.txt; rm one; echo r > report; echo l > run.log; git add -A';

  it('is undone, ignored files apart', async () => {
    const { acquire, marks } = await setUp();
    const workspace = await acquire('T-1');
    sh(workspace.path, 'echo 1 > one');
    await marks.around(workspace, async () => sh(workspace.path, checks));
    expect(sh(workspace.path, 'git status --short --ignored')).toBe('?? one\n!! run.log');
    await expect(
      marks.around(workspace, async () => sh(workspace.path, 'git commit -qm x --allow-empty')),
    ).rejects.toMatchObject({ code: 'checks_moved_head' });
  });

  it('is undone by the next attempt if the checks never ended', async () => {
    const { acquire, marks, release, attempt, files } = await setUp();
    const workspace = await acquire('T-1');
    sh(workspace.path, 'echo 1 > one');
    await new Promise(
      (begun) => void marks.around(workspace, () => new Promise(() => begun(sh(workspace.path, checks)))),
    );
    await release(workspace, 'kept');
    await attempt('T-1', 'true');
    expect(files('T-1')).toEqual(['.gitignore', 'a.txt', 'one', 'src/b.txt']);
  });
});

describe('the publish hook', () => {
  it.each([
    [0, { status: 'published' }],
    [75, { status: 'unreachable' }],
    [
      1,
      { status: 'refused', code: 'publish_target_rejected', message: expect.stringContaining('not today') },
    ],
  ])('decides by exit status %i', async (status, expected) => {
    const seen = join(scratch(), 'seen');
    const { forge, attempt } = await setUp({
      CONTROL_PLANE_AGENT_PUBLISH_HOOK: `sh -c 'cat > ${seen}; echo not today; exit ${status}'`,
    });
    const done = await attempt('T-1', 'echo 1 > one');
    expect(done).toMatchObject(expected);
    expect(JSON.parse(readFileSync(seen, 'utf8'))).toEqual({
      url: forge.path,
      branch: 'task/T-1',
      commit: done.head,
      repositoryKey: null,
    });
    expect(forge.git('branch', '--list', 'task/*') !== '').toBe(status === 0);
  });
});
