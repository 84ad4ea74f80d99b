import { describe, expect, test } from 'vitest';
import { sharedSite } from './support/site.js';

const site = sharedSite();

const CONFLICT = `
  git checkout -q -b other; echo theirs > src/app.txt; commit theirs
  git checkout -q -; echo ours > src/app.txt; commit ours`;

describe('the agent leaves the task branch', () => {
  test.each([
    ['detaches HEAD', 'git checkout -q --detach'],
    ['makes a branch of its own', 'git checkout -q -b fix'],
    ['renames the branch', 'git branch -m better-name'],
    ['deletes the branch', 'git checkout -q --detach; git branch -q -D "task/$CONTROL_PLANE_TASK_PUBLIC_ID"'],
    ['works on the base branch', 'git checkout -q main'],
  ])('it %s: work that descends from the task branch is handed in there', async (_, leave) => {
    const task = site.task();
    const attempt = await task.attempt(`${leave}; echo a > committed.txt; commit work; echo b > loose.txt`);
    task.expectHandedIn(attempt, ['A committed.txt', 'A loose.txt']);
    expect(site.forge.git('rev-parse', 'main')).toBe(site.forge.first);
    expect(site.forge.git('branch', '--list', 'fix', 'better-name')).toBe('');
  });

  test('work that does not descend from the task branch is held, and the next attempt is told why', async () => {
    const task = site.task();
    const held = await task.attempt(`
      echo a > first.txt; commit first
      git checkout -q -b fix HEAD~; echo b > second.txt; commit second`);
    task.expectHeld(held, 'branch_switched', 'fix');

    const mended = await task.attempt(`git checkout -q ${task.branch}; git merge -q --no-edit fix`);
    expect(task.prompt).toContain(held.run.output.reason);
    task.expectHandedIn(mended, ['A first.txt', 'A second.txt']);
  });

  test('an orphan branch is held', async () => {
    const task = site.task();
    const attempt = await task.attempt('git checkout -q --orphan fresh; echo orphaned > new.txt');
    task.expectHeld(attempt, 'branch_switched|history_rewritten');
    expect(task.kept('new.txt')).toBe('orphaned');
  });
});

describe('the agent sets work aside and comes back', () => {
  test('a side branch and stashes are saved, named in the report and unseen by the next task', async () => {
    const task = site.task();
    const attempt = await task.attempt(`
      git checkout -q -b side; echo on-a-side-branch > side.txt; commit side; git checkout -q -
      echo in-the-older-stash >> src/app.txt; git stash -q
      echo untracked-in-a-stash > new.txt; git stash -q -u
      echo done > result.txt`);
    task.expectHandedIn(attempt, ['A result.txt']);
    for (const work of ['on-a-side-branch', 'in-the-older-stash', 'untracked-in-a-stash']) {
      expect(
        site.refsHolding(work).filter((ref) => attempt.report.includes(ref)),
        work,
      ).not.toEqual([]);
      expect(site.forgeHolds(work)).toBe(false);
    }

    const next = site.task();
    await next.attempt('git stash list > stashes.txt; git for-each-ref > refs.txt');
    expect(next.published('stashes.txt')).toBe('');
    expect(next.published('refs.txt')).not.toMatch(new RegExp(`side|${task.id}\\b`));
  });

  test('a commit made on a detached HEAD and walked away from is saved', async () => {
    const task = site.task();
    const attempt = await task.attempt(`
      git checkout -q --detach; echo left-behind > lost.txt; commit detached; git checkout -q -
      echo done > result.txt`);
    task.expectHandedIn(attempt, ['A result.txt']);
    expect(site.refsHolding('left-behind')).not.toEqual([]);
  });

  test('a commit that only a tag holds is saved, and the tag is not pushed', async () => {
    const task = site.task();
    const attempt = await task.attempt(`
      echo only-tagged > tagged.txt; commit tagged; git tag v9; git reset -q --hard HEAD~
      echo done > result.txt`);
    task.expectHandedIn(attempt, ['A result.txt']);
    expect(site.refsHolding('only-tagged')).not.toEqual([]);
    expect(site.forge.git('tag')).toBe('');
  });
});

describe('git stopped on a conflict', () => {
  test.each([
    ['a merge', `${CONFLICT}; git merge other || true`],
    ['a merge whose markers were staged', `${CONFLICT}; git merge other || git add -A`],
    ['a merge that was reset and left its markers', `${CONFLICT}; git merge other || git reset -q`],
    ['a squash whose markers were committed', `${CONFLICT}; git merge --squash other || commit squashed`],
    ['a rebase', `${CONFLICT}; git rebase other || true`],
    ['a cherry-pick', `${CONFLICT}; git cherry-pick other || true`],
    [
      'a stash pop',
      'echo a > src/app.txt; git stash -q; echo b > src/app.txt; commit b; git stash pop || true',
    ],
  ])('%s is held, and no marker is pushed', async (_, script) => {
    const task = site.task();
    task.expectHeld(await task.attempt(script), 'unfinished_merge');
    expect(task.kept('src/app.txt')).toContain('<<<<<<<');
    expect(site.forgeHolds('<<<<<<<')).toBe(false);
  });

  test('the next attempt can finish the merge', async () => {
    const task = site.task();
    await task.attempt(`${CONFLICT}; git merge other || true`);
    task.expectHandedIn(await task.attempt('echo both > src/app.txt; commit merged'), ['M src/app.txt']);
    expect(task.published('src/app.txt')).toBe('both');
  });
});

describe('the agent commits by itself', () => {
  test('its commits stay as they are, with no empty one on top', async () => {
    const task = site.task();
    const attempt = await task.attempt('echo a > a.txt; commit "My own words"; git rev-parse HEAD');
    task.expectHandedIn(attempt, ['A a.txt']);
    expect(task.messages()).toEqual(['My own words\n']);
    expect(attempt.report).toContain(site.forge.git('rev-parse', task.branch));
  });

  test('a replace ref does not change what is pushed', async () => {
    const task = site.task();
    const attempt = await task.attempt('echo a > a.txt; commit real; git replace --graft HEAD');
    task.expectHandedIn(attempt, ['A a.txt']);
  });

  test('its own push reaches nothing', async () => {
    const task = site.task();
    const attempt = await task.attempt(
      'echo a > a.txt; commit mine; if git push origin HEAD:main; then exit 9; fi',
    );
    task.expectHandedIn(attempt, ['A a.txt']);
  });
});

describe('the agent rewrites history', () => {
  test('a reset to before the fork point is held', async () => {
    site.forge.commit({ 'later.txt': 'later\n' });
    const task = site.task();
    const attempt = await task.attempt('git reset -q --hard HEAD~; echo work > work.txt');
    task.expectHeld(attempt, 'history_rewritten');
    expect(task.kept('work.txt')).toBe('work');
  });

  test('an amended pushed commit is held, and the forge keeps the first', async () => {
    const task = site.task();
    const first = await task.attempt('echo one > work.txt');
    await task.sendBack('echo two > work.txt; git commit -q -a --amend -m amended');
    task.expectHeld(await task.finished(), 'history_rewritten', '', first.commit.commit);
    expect(task.kept('work.txt')).toBe('two');
    const mended = await task.attempt(`git merge -s ours ${first.commit.commit}`);
    expect(task.prompt).toContain(`git merge -s ours ${first.commit.commit.slice(0, 12)}`);
    task.expectHandedIn(mended, ['A work.txt']);
    expect(task.published('work.txt')).toBe('two');
  });

  test('amending a commit that was never pushed is its own business', async () => {
    const task = site.task();
    await task.attempt('echo one > work.txt; commit one; exit 1');
    const attempt = await task.attempt('echo two > work.txt; git commit -q -a --amend -m amended');
    task.expectHandedIn(attempt, ['A work.txt']);
    expect(task.published('work.txt')).toBe('two');
  });
});
