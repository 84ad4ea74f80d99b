import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createForge, git } from '../../support/repositories.js';
import { sharedSite } from '../../pitfalls/support/site.js';

type Forge = ReturnType<typeof createForge>;
let sdk: Forge, vendor: Forge, superproject: Forge;

const AS_AGENT = '-c user.name=Agent -c user.email=agent@example.invalid';

const site = sharedSite((site) => {
  vendor = createForge(site.folder, 'vendor', { 'version.txt': 'pinned\n' });
  vendor.commit({ 'version.txt': 'newest\n' });
  const gitmodules = '[submodule "vendor"]\n\tpath = vendor\n\turl = ../vendor.git\n';
  site.forge.commit({ '.gitmodules': gitmodules }, { vendor: vendor.first });

  sdk = createForge(site.folder, 'sdk', { 'version.txt': 'pinned\n', '.gitignore': 'dist/\n' });
  sdk.commit({ 'version.txt': 'newest\n' });
  superproject = createForge(site.folder, 'superproject');
  superproject.commit({}, { sdk: sdk.first });
  const mirrorOf = (forge: Forge, name: string) => {
    git(site.folder, 'clone', '-q', '--bare', forge.path, name);
    return join(site.folder, name);
  };
  Object.assign(site.env, {
    CONTROL_PLANE_AGENT_NEIGHBOURS: `sdk=${mirrorOf(sdk, 'sdk.git')}`,
    CONTROL_PLANE_AGENT_SUPERPROJECT: mirrorOf(superproject, 'superproject.git'),
    CONTROL_PLANE_AGENT_SUPERPROJECT_REMOTE: 'origin',
  });
});

describe('the repository has a submodule of its own', () => {
  test('it is filled at its pinned commit', async () => {
    const task = site.task();
    task.expectHandedIn(await task.attempt('cp vendor/version.txt seen.txt'), ['A seen.txt']);
    expect(task.published('seen.txt')).toBe('pinned');
  });

  test.each([
    ['an edit', ''],
    ['a commit that the forge lacks', `git -C vendor ${AS_AGENT} commit -q -a -m mine`],
    [
      'such a commit, with its pointer committed',
      `git -C vendor ${AS_AGENT} commit -q -a -m mine; commit pointer`,
    ],
    ['an edit under assume-unchanged', 'git -C vendor update-index --assume-unchanged version.txt'],
  ])('%s inside it is held and kept', async (_, rest) => {
    const task = site.task();
    const attempt = await task.attempt(`echo a > a.txt; echo mine > vendor/version.txt; ${rest}`);
    task.expectHeld(attempt, 'submodule_modified', 'vendor');
    expect(task.kept('vendor/version.txt')).toBe('mine');
  });

  test('a pointer to a commit that exists nowhere is not pushed', async () => {
    const task = site.task();
    const attempt = await task.attempt(
      `git update-index --cacheinfo 160000,${'1'.repeat(40)},vendor; git commit -q -m pointer`,
    );
    task.expectHeld(attempt, 'submodule_modified', 'vendor');
  });
});

describe('a neighbour', () => {
  test.each([
    ['is edited', 'version.txt', ''],
    ['gains a file', 'new.txt', ''],
    ['gains a commit', 'version.txt', `git -C ../sdk ${AS_AGENT} commit -q -a -m mine`],
    [
      'is edited under assume-unchanged',
      'version.txt',
      'git -C ../sdk update-index --assume-unchanged version.txt',
    ],
  ])('%s: the task is held, and the edit stays', async (_, file, rest) => {
    const task = site.task();
    const attempt = await task.attempt(`echo a > a.txt; echo mine > ../sdk/${file}; ${rest}`);
    task.expectHeld(attempt, 'neighbour_modified', 'sdk');
    expect(readFileSync(join(task.container, 'sdk', file), 'utf8')).toBe('mine\n');
  });

  test('is deleted: the task is held', async () => {
    const task = site.task();
    task.expectHeld(await task.attempt('echo a > a.txt; rm -rf ../sdk/*'), 'neighbour_modified', 'sdk');
  });

  test('holds a stash: the work in it is not lost', async () => {
    const task = site.task();
    await task.attempt(
      `echo a > a.txt; echo stashed-next-door > ../sdk/version.txt; git -C ../sdk ${AS_AGENT} stash -q`,
    );
    const saved = site.refsHolding('stashed-next-door', join(site.folder, 'sdk.git')).length > 0;
    expect(
      saved || git(join(task.container, 'sdk'), 'stash', 'show', '-p').includes('stashed-next-door'),
    ).toBe(true);
  });

  test('gains ignored build output: that is fine, and the next task does not get it', async () => {
    const task = site.task();
    task.expectHandedIn(
      await task.attempt('mkdir ../sdk/dist; echo built > ../sdk/dist/out; echo a > a.txt'),
      ['A a.txt'],
    );
    const next = site.task();
    next.expectHandedIn(await next.attempt('test ! -e ../sdk/dist; cp ../sdk/version.txt seen.txt'), [
      'A seen.txt',
    ]);
    expect(next.published('seen.txt')).toBe('pinned');
  });

  test('is pinned on a branch that its mirror never fetched, by a superproject whose mirror is behind', async () => {
    git(sdk.checkout, 'checkout', '-q', '-b', 'feature');
    const pin = sdk.commit({ 'version.txt': 'feature\n' });
    superproject.commit({}, { sdk: pin });

    const task = site.task();
    const attempt = await task.attempt(
      '{ cat ../sdk/version.txt; git -C ../sdk rev-parse HEAD; } > seen.txt',
    );
    task.expectHandedIn(attempt, ['A seen.txt']);
    expect(task.published('seen.txt')).toBe(`feature\n${pin}`);
    expect(attempt.checkpoints.find(({ kind }) => kind === 'execution.workspace').data.neighbours).toEqual({
      sdk: pin,
    });
  });

  test('is pinned at a commit that its forge lacks: the agent does not start', async () => {
    superproject.commit({}, { sdk: '2'.repeat(40) });
    const task = site.task();
    const { run } = await task.attempt('echo a > a.txt');
    expect(`${run.failureReason} ${run.output.reason}`).toMatch(/sdk.*2222222|2222222.*sdk/);
    expect(task.prompt).toBeNull();
  });
});
