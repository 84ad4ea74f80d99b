import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { RemoteAddress } from '../../../src/modules/mirror/remote-address.js';
import { pullRequestUrl } from '../../../src/modules/publish/merge/pull-request-url.js';
import { createForge, git } from '../../support/repositories.js';
import { forgeWithTask, mergeSkill } from './support.js';

async function setUp(options = {}) {
  const scene = forgeWithTask();
  return {
    ...scene,
    merge: await mergeSkill(scene.folder, { kind: 'forge', url: scene.forge.path }, options),
  };
}

describe('git.merge@1', () => {
  it('merges the approved commit onto the newest target, once', async () => {
    const { forge, commit, merge, main } = await setUp();
    const base = forge.commit({ 'other.txt': 'other\n' });
    const message = '--Merge T-1: $(touch x) «naïve»';

    const output = await merge({ commit, message });
    expect(output).toEqual({ merged: true, sha: main() });
    expect(forge.git('log', '-1', '--format=%P|%s', 'main')).toBe(`${base} ${commit}|${message}`);
    expect(forge.git('ls-tree', '--name-only', 'main')).toBe('README.md\nnew.txt\nother.txt');
    expect(await merge({ commit })).toEqual({ ...output, reason: 'already_merged' });
    expect(forge.git('branch', '--format=%(refname:short)')).toBe('main\ntask/T-1');
  });

  it('takes an abbreviated commit in any case, and words a message of its own', async () => {
    const { forge, commit, merge } = await setUp();
    expect(await merge({ commit: commit.slice(0, 7).toUpperCase() })).toMatchObject({ merged: true });
    expect(forge.git('log', '-1', '--format=%s', 'main')).toBe('Merge task/T-1 into main');
  });

  it('knows a commit that a person merged, after the branch was deleted', async () => {
    const { forge, commit, merge, main } = await setUp();
    git(forge.checkout, 'merge', '-q', '--no-ff', '-m', 'By hand', 'task/T-1');
    git(forge.checkout, 'push', '-q', 'origin', 'main', ':task/T-1');
    expect(await merge({ commit })).toEqual({ merged: true, sha: main(), reason: 'already_merged' });
  });

  it('merges nothing from a branch that moved or vanished after the review', async () => {
    const { forge, commit, commitOn, merge, main } = await setUp();
    const later = commitOn('task/T-1', { 'unreviewed.txt': 'x\n' });
    const moved = { merged: false, reason: 'branch_moved' };
    expect(await merge({ commit })).toEqual({
      ...moved,
      details: expect.stringContaining(later.slice(0, 12)),
    });
    forge.git('branch', '-D', 'task/T-1');
    expect(await merge({ commit })).toEqual({ ...moved, details: expect.stringContaining('is gone') });
    expect(main()).toBe(forge.first);
  });

  it('names the files of a conflict, and merges its resolution', async () => {
    const { forge, commit, commitOn, merge, main } = await setUp();
    const base = forge.commit({ 'README.md': 'Hello, base\n' });
    const details = expect.stringMatching(/in README\.md\. .*git merge main/);
    expect([await merge({ commit }), main()]).toEqual([{ merged: false, reason: 'conflict', details }, base]);

    git(forge.checkout, 'switch', '-q', 'task/T-1');
    git(forge.checkout, 'merge', '-q', '-s', 'ours', '-m', 'Resolve', 'main');
    const resolved = commitOn('task/T-1', { 'README.md': 'Hello, both\n' });
    expect(await merge({ commit: resolved })).toMatchObject({ merged: true });
    expect(forge.git('show', 'main:README.md')).toBe('Hello, both');
  });

  it('merges again when the target moves under the push', async () => {
    const { forge, commit, commitOn, hook, merge, main } = await setUp();
    const rival = commitOn('rival', { 'rival.txt': 'rival\n' });
    hook('pre-receive', `rm "$0"; env -u GIT_QUARANTINE_PATH git update-ref refs/heads/main ${rival}`);
    expect(await merge({ commit })).toEqual({ merged: true, sha: main() });
    expect(forge.git('log', '-1', '--format=%P', 'main')).toBe(`${rival} ${commit}`);
  });

  it('gives up for now on a target that never holds still', async () => {
    const { commit, hook, merge } = await setUp();
    hook(
      'pre-receive',
      `unset GIT_QUARANTINE_PATH GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES
      git update-ref refs/heads/main $(git -c user.name=A -c user.email=a@example.invalid commit-tree -p main -m Busy main^{tree})`,
    );
    await expect(merge({ commit })).rejects.toMatchObject({ code: 'target_busy', retryable: true });
  });

  it('loses none of many merges made at once', async () => {
    const { forge, commitOn, merge } = await setUp();
    const names = Array.from({ length: 14 }, (_, index) => `n${index}`);
    const commits = names.map((name) => commitOn(name, { [name]: name }));
    const outputs = await Promise.all(
      names.map((branch, index) => merge({ branch, commit: commits[index] })),
    );
    expect(outputs.map(({ merged }) => merged)).not.toContain(false);
    expect(forge.git('ls-tree', '--name-only', 'main').split('\n')).toEqual(['README.md', ...names.sort()]);
  });

  it("passes on a forge's refusal as final, and an outage as passing", async () => {
    const { forge, commit, hook, merge, main } = await setUp();
    hook('pre-receive', 'echo "main is protected" >&2; exit 1');
    await expect(merge({ commit })).rejects.toMatchObject({
      code: 'push_rejected',
      retryable: false,
      message: expect.stringContaining('main is protected'),
    });
    expect(main()).toBe(forge.first);
    renameSync(forge.path, `${forge.path}.away`);
    await expect(merge({ commit })).rejects.toMatchObject({ code: 'git_unavailable', retryable: true });
  });

  it('refuses a missing target and one with no common history', async () => {
    const { forge, commit, merge } = await setUp();
    await expect(merge({ commit, target: 'gone' })).rejects.toMatchObject({ code: 'target_not_found' });
    forge.git('branch', 'pages', forge.git('commit-tree', '-m', 'Apart', 'main^{tree}'));
    await expect(merge({ commit, target: 'pages' })).rejects.toMatchObject({ code: 'unrelated_histories' });
  });

  it('merges only into a repository that the runner publishes to', async () => {
    const { folder, forge, commit, merge } = await setUp();
    const other = createForge(folder, 'other');
    const refusal = { code: 'repository_not_configured' };
    for (const repository of ['repo:other', other.path, `file://${other.path}`])
      await expect(merge({ repository, commit })).rejects.toMatchObject(refusal);
    const readOnly = await mergeSkill(folder, { kind: 'forge', url: forge.path }, { publish: false });
    await expect(readOnly({ commit })).rejects.toMatchObject(refusal);
  });

  it("merges through an operator's mirror, to its remote", async () => {
    const { folder, forge, commit, main } = forgeWithTask();
    const path = join(folder, 'mirror.git');
    git(folder, 'clone', '-q', '--mirror', forge.path, path);
    forge.commit({ 'other.txt': 'other\n' });
    const merge = await mergeSkill(folder, { kind: 'mirror', path, remote: 'origin' });
    expect(await merge({ commit })).toEqual({ merged: true, sha: main() });
    expect(forge.git('ls-tree', '--name-only', 'main')).toBe('README.md\nnew.txt\nother.txt');
  });

  it('names the input that is wrong', async () => {
    const { commit, merge } = await setUp();
    const wrong = [
      ['commit', 'main'],
      ['commit', commit.slice(0, 6)],
      ['branch', '--force'],
      ['target', '+main:main'],
      ['target', 'task/T-1'],
      ['target', 'HEAD'],
      ['repository', undefined],
      ['message', 7],
    ] as const;
    for (const [name, value] of wrong) {
      const error = { code: 'invalid_inputs', message: expect.stringContaining(`input ${name}`) };
      await expect(merge({ commit, [name]: value })).rejects.toMatchObject(error);
    }
  });
});

it.each([
  [
    'https://bot:pass@forge.example:3000/team/app.git',
    'https://forge.example:3000/team/app/compare/main...task/T%231',
  ],
  ['git@github.com:team/app.git', 'https://github.com/team/app/compare/main...task/T%231'],
  [
    'ssh://git@bitbucket.org:22/team/app',
    'https://bitbucket.org/team/app/pull-requests/new?source=task%2FT%231&dest=main',
  ],
  [
    'https://gitlab.example/a/b/app/',
    'https://gitlab.example/a/b/app/-/merge_requests/new?merge_request%5Bsource_branch%5D=task%2FT%231&merge_request%5Btarget_branch%5D=main',
  ],
  ['/srv/app.git', null],
])('links to a pull request for %s', (address, link) => {
  expect(pullRequestUrl(new RemoteAddress(address), 'task/T#1', 'main')).toBe(link);
});
