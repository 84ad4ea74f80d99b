import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { git, writeFiles } from '../../support/repositories.js';
import { forgeWithTask, mergeSkill } from './support.js';

async function setUp() {
  const { folder, forge, commit } = forgeWithTask();
  const { checkout } = forge;
  const skill = await mergeSkill(folder, { kind: 'forge', url: checkout });
  return {
    folder,
    checkout,
    merge: () => skill({ commit }),
    read: (name: string, tree = checkout) => readFileSync(join(tree, name), 'utf8'),
    state: () => [
      git(checkout, 'rev-parse', 'main'),
      git(checkout, 'status', '--porcelain'),
      git(checkout, 'diff', 'HEAD'),
    ],
  };
}

describe("git.merge@1 into a user's own checkout", () => {
  it('moves a clean tree with its branch, and leaves its settings alone', async () => {
    const { checkout, merge, read } = await setUp();
    const config = read('.git/config');
    writeFiles(checkout, { 'notes.txt': 'mine\n' });
    expect(await merge()).toEqual({ merged: true, sha: git(checkout, 'rev-parse', 'HEAD') });
    expect([read('README.md'), read('.git/config')]).toEqual(['Hello, task\n', config]);
    expect(git(checkout, 'status', '--porcelain')).toBe('?? notes.txt');
  });

  it.each<[string, Record<string, string>, string[]?]>([
    ['an edit', { 'README.md': 'Mine\n' }],
    ['a staged file', { 'staged.txt': 'mine\n' }, ['add', 'staged.txt']],
    ['an untracked file in the way', { 'new.txt': 'mine\n' }],
    ['an ignored file in the way', { 'new.txt': 'mine\n', '.git/info/exclude': 'new.txt\n' }],
    [
      'an edit that git is told to overlook',
      { 'README.md': 'Mine\n' },
      ['update-index', '--assume-unchanged', 'README.md'],
    ],
    ['a stopped rebase', {}, ['-c', 'sequence.editor=echo break >', 'rebase', '-q', '-i', 'HEAD']],
  ])('changes nothing in a tree with %s', async (_name, files, command) => {
    const { checkout, merge, state, read } = await setUp();
    writeFiles(checkout, files);
    if (command) git(checkout, ...command);
    const before = state();
    await expect(merge()).rejects.toMatchObject({ code: 'checkout_dirty', retryable: false });
    expect(state()).toEqual(before);
    expect(Object.keys(files).map((name) => read(name))).toEqual(Object.values(files));
  });

  it('lets a file and a folder change places', async () => {
    const { folder, forge, commitOn } = forgeWithTask();
    forge.commit({ a: 'file\n', 'b/inner': 'inner\n' });
    commitOn('swap', { a: null, b: null });
    const commit = commitOn('swap', { 'a/inner': 'inner\n', b: 'file\n' });
    const merge = await mergeSkill(folder, { kind: 'forge', url: forge.checkout });
    expect(await merge({ branch: 'swap', commit })).toMatchObject({ merged: true });
    expect(readFileSync(join(forge.checkout, 'b'), 'utf8')).toBe('file\n');
  });

  it('moves a branch that is not checked out, whatever the state of the tree', async () => {
    const { checkout, merge, read } = await setUp();
    git(checkout, 'switch', '-q', '-c', 'mine');
    writeFiles(checkout, { 'README.md': 'Mine\n' });
    expect(await merge()).toEqual({ merged: true, sha: git(checkout, 'rev-parse', 'main') });
    expect(read('README.md')).toBe('Mine\n');
  });

  it('treats a linked worktree that has the branch in the same way', async () => {
    const { folder, checkout, merge, read } = await setUp();
    const linked = join(folder, 'linked');
    git(checkout, 'switch', '-q', '-c', 'mine');
    git(checkout, 'worktree', 'add', '-q', linked, 'main');
    writeFiles(linked, { 'README.md': 'Mine\n' });
    await expect(merge()).rejects.toMatchObject({ code: 'checkout_dirty' });
    git(linked, 'restore', '.');
    expect(await merge()).toMatchObject({ merged: true });
    expect([read('README.md', linked), read('README.md')]).toEqual(['Hello, task\n', 'Hello\n']);
  });
});
