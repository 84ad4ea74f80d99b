import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { git } from '../../support/repositories.js';
import { processesOf } from '../../pitfalls/support/processes.js';
import { ownSite } from '../../pitfalls/support/site.js';

test('a mirror made by clone --mirror works, loses no task branch to a refresh and pushes nothing else', async () => {
  const site = ownSite();
  site.forge.git('branch', 'deleted-since');
  site.useOwnMirror('--mirror');
  git(site.mirror, 'config', 'fetch.prune', 'true');
  git(site.mirror, 'branch', 'only-in-the-mirror');
  site.forge.git('branch', '-D', 'deleted-since');
  site.forge.git('branch', 'only-on-the-forge');
  await site.up();

  const unpushed = site.task();
  await unpushed.attempt('echo not-pushed-yet > a.txt; commit work; exit 1');
  const base = site.forge.commit({ 'later.txt': 'later\n' });
  const task = site.task();
  task.expectHandedIn(await task.attempt('cp later.txt b.txt'), ['A b.txt']);

  expect(site.refsHolding('not-pushed-yet')).toContain(`refs/heads/${unpushed.branch}`);
  expect(site.forge.git('for-each-ref', '--format=%(refname:short)').split('\n')).toEqual([
    'main',
    'only-on-the-forge',
    task.branch,
  ]);
  expect(site.forge.git('rev-parse', 'main')).toBe(base);
  unpushed.expectHandedIn(await unpushed.attempt('true'), ['A a.txt']);
});

test('a fresh mirror continues the branch that is on the forge', async () => {
  const site = ownSite();
  const task = site.task();
  await task.exec('echo a > a.txt');
  rmSync(site.pool, { recursive: true });
  task.expectHandedIn(await task.exec('test -e a.txt; echo b > b.txt'), ['A a.txt', 'A b.txt']);
});

test('a forge that stalls meets a deadline that ends git and its children; the push stays owed across a restart', async () => {
  const site = ownSite();
  await site.overHttp();
  await site.task().exec('true');
  site.http.state = 'stalled';
  const task = site.task();
  const stalled = await task.exec('echo a > a.txt', {
    CONTROL_PLANE_AGENT_FETCH_SECONDS: '1',
    CONTROL_PLANE_AGENT_PUSH_SECONDS: '1',
  });
  expect(stalled).toMatchObject({ exitCode: 1, run: { status: 'succeeded', output: { published: false } } });
  expect(processesOf(site.folder).filter(({ command }) => command.includes('http'))).toEqual([]);

  site.http.state = 'up';
  task.expectHandedIn(await task.exec('exit 1'), ['A a.txt']);
});

test('an empty repository gets a message that says so, and works after its first commit', async () => {
  const site = ownSite();
  site.forge.git('update-ref', '-d', 'refs/heads/main');
  await site.up();
  const task = site.task();
  const { run } = await task.attempt('echo a > a.txt');
  expect(`${run.failureReason} ${run.output.reason}`).toMatch(/is empty/);
  site.forge.commit({});
  task.expectHandedIn(await task.attempt('echo a > a.txt'), ['A a.txt']);
});

test("a person's checkout as the forge gains the task branch and nothing else", async () => {
  const site = ownSite();
  site.repo = site.forge.checkout;
  rmSync(join(site.forge.checkout, 'README.md'));
  site.task('T').script('test -e README.md; echo a > a.txt');
  const { exitCode, stderr } = await site.cpa(['exec', 'Work', '--id=T', ...site.repoFlag()]);
  expect(exitCode, String(stderr)).toBe(0);
  expect(git(site.repo, 'diff', '--name-status', 'main', 'task/T')).toBe('A\ta.txt');
  expect(git(site.repo, 'status', '--short', '--branch')).toBe('## main\n D README.md');
});
