import { afterEach, describe, expect, test } from 'vitest';
import { cpa } from '../../support/cpa.js';
import { scratch } from '../../support/scratch.js';
import { git } from '../../support/repositories.js';
import { processesOf } from '../../pitfalls/support/processes.js';
import { ownSite, sharedSite } from '../../pitfalls/support/site.js';
import type { Attempt } from '../../pitfalls/support/task.js';

const site = sharedSite(async (site) => {
  await site.overHttp();
  site.env.CONTROL_PLANE_AGENT_CONCURRENCY = '4';
});

afterEach(() => void (site.http.state = 'up'));

function expectOwed({ run, task }: Attempt) {
  expect(run).toMatchObject({ status: 'succeeded', output: { published: false } });
  expect(task.systemStatusCategory).not.toBe('terminal_success');
  expect(task.verification).toBeNull();
}

describe('the push fails', () => {
  test('the retry pushes the same commit and hands in, without the agent', async () => {
    const task = site.task();
    const first = await task.attemptAround('echo a > a.txt; pause', () => (site.http.state = 'down'));
    expectOwed(first);
    expect(task.tip).toBeNull();

    site.http.state = 'up';
    task.expectHandedIn(await task.attempt('exit 1'), ['A a.txt']);
    expect(task.tip).toBe(first.run.output.commit);
    expect(task.prompt).toBeNull();
  });

  test('after the forge has taken it: the task is handed in with that one commit', async () => {
    const task = site.task();
    let attempt = await task.attemptAround('echo a > a.txt; pause', () => (site.http.state = 'deaf'));
    site.http.state = 'up';
    if (!attempt.run.output.published) attempt = await task.attempt('exit 1');
    task.expectHandedIn(attempt, ['A a.txt']);
    expect(task.messages()).toHaveLength(1);
  });

  test('because the forge refuses it: the task is blocked, and a retry that adds nothing hands in', async () => {
    const task = site.task();
    const allow = site.forgeHook('echo Branch is protected >&2; exit 1');
    const refused = await task.attempt('echo a > a.txt');
    expect(refused.sent).toContain('push_refused');
    expect(refused.task.systemStatusCategory).toBe('blocked');
    allow();
    task.expectHandedIn(await task.attempt('true'), ['A a.txt']);
  });

  test('because the forge asks for a password: nothing prompts, and the work is kept', async () => {
    // A refused credential stops a runner's intake, so this one is not shared.
    const site = ownSite();
    await site.overHttp();
    await site.up();
    const task = site.task();
    const attempt = await task.attemptAround(
      'echo behind-a-password > a.txt; pause',
      () => (site.http.state = 'locked'),
    );
    expect(attempt.run.output.code).toBe('push_refused');
    expect(attempt.task.systemStatusCategory).toBe('blocked');
    expect(site.refsHolding('behind-a-password')).toContain(`refs/heads/${task.branch}`);
    expect(processesOf(site.folder).filter(({ command }) => command.includes('remote-http'))).toEqual([]);
  });
});

test("a retry that adds nothing hands in a failed attempt's commits", async () => {
  const task = site.task();
  await task.attempt('echo a > a.txt; commit work; exit 1');
  task.expectHandedIn(await task.attempt('true'), ['A a.txt']);
});

describe('a reviewer pushes to the task branch', () => {
  test('the next attempt starts from that commit', async () => {
    const task = site.task();
    await task.attempt('echo a > a.txt');
    const reviewed = task.reviewerPushes({ 'review.txt': 'reviewed\n' });
    await task.sendBack('git rev-parse HEAD > started-at.txt');
    task.expectHandedIn(await task.finished(), ['A a.txt', 'A review.txt', 'A started-at.txt']);
    expect(task.published('started-at.txt')).toBe(reviewed);
  });

  test('while the copy has uncommitted work: both end on the branch', async () => {
    const task = site.task();
    await task.attempt('echo a > a.txt');
    await task.sendBack('echo b > unfinished.txt; exit 1');
    await task.finished();
    task.reviewerPushes({ 'review.txt': 'reviewed\n' });
    task.expectHandedIn(await task.attempt('test -e review.txt'), [
      'A a.txt',
      'A review.txt',
      'A unfinished.txt',
    ]);
  });

  test('during the turn: the run says diverged, not unreachable, and neither side is lost', async () => {
    const task = site.task();
    await task.attempt('echo a > a.txt');
    await task.sendBack('echo beside-the-reviewer > b.txt; pause');
    await task.paused();
    const reviewed = task.reviewerPushes({ 'review.txt': 'reviewed\n' });
    task.resume();
    const attempt = await task.finished();
    expect(attempt.sent).toContain('push_diverged');
    expect(attempt.task.systemStatusCategory).toBe('blocked');
    expect(task.tip).toBe(reviewed);
    expect(site.refsHolding('beside-the-reviewer')).not.toEqual([]);
  });

  test('or deletes it: the next attempt starts from the base, and the deleted work is saved', async () => {
    const task = site.task();
    await task.attempt('echo on-a-deleted-branch > a.txt');
    site.forge.git('branch', '-D', task.branch);
    await task.sendBack('echo b > b.txt');
    task.expectHandedIn(await task.finished(), ['A b.txt']);
    expect(site.refsHolding('on-a-deleted-branch').filter((ref) => task.prompt?.includes(ref))).toHaveLength(
      1,
    );
  });
});

test('a task branch that only the forge has is continued', async () => {
  const task = site.task();
  site.forge.git('branch', task.branch, 'main');
  const earlier = task.reviewerPushes({ 'earlier.txt': 'from another runner\n' });
  site.forge.commit({ 'base-moved.txt': 'on\n' });
  task.expectHandedIn(await task.attempt('test -e earlier.txt; echo b > b.txt'), [
    'A b.txt',
    'A earlier.txt',
  ]);
  expect(site.forge.git('rev-parse', `${task.branch}~`)).toBe(earlier);
});

describe('the base', () => {
  test('tasks that fetch different bases at once each get their own', async () => {
    const bases = ['red', 'green', 'blue', 'black'].map((name) => {
      git(site.forge.checkout, 'checkout', '-q', '-b', name, 'main');
      return { name, commit: site.forge.commit({ 'colour.txt': name }) };
    });
    git(site.forge.checkout, 'checkout', '-q', 'main');
    await Promise.all(
      [...bases, ...bases].map(async ({ name, commit }) => {
        const task = site.task(undefined, { customFields: { baseBranch: name } });
        const attempt = await task.attempt('cp colour.txt seen.txt');
        task.expectHandedIn(attempt, ['A seen.txt'], commit);
        expect([task.published('seen.txt'), attempt.commit.targetBranch]).toEqual([name, name]);
      }),
    );
  });

  test('with the forge down, the last one fetched is used and called stale', async () => {
    const fetched = site.forge.commit({ 'fetched.txt': 'yes\n' });
    await site.task().attempt('true');
    site.http.state = 'down';
    const task = site.task();
    const attempt = await task.attemptAround(
      'git rev-parse HEAD > base.txt; pause',
      () => (site.http.state = 'up'),
    );
    task.expectHandedIn(attempt, ['A base.txt']);
    expect(task.published('base.txt')).toBe(fetched);
    expect(attempt.report).toMatch(/stale|out of date/);
  });

  test('a base that was rewritten by force is followed', async () => {
    git(site.forge.checkout, 'reset', '-q', '--hard', site.forge.first);
    git(site.forge.checkout, 'push', '-q', '--force', 'origin', 'main');
    const task = site.task();
    task.expectHandedIn(await task.attempt('test ! -e fetched.txt; echo a > a.txt'), ['A a.txt']);
  });

  test('a renamed default branch is followed', async () => {
    git(site.forge.checkout, 'checkout', '-q', '-b', 'trunk');
    site.forge.commit({ 'trunk.txt': 'new\n' });
    site.forge.git('symbolic-ref', 'HEAD', 'refs/heads/trunk');
    site.forge.git('branch', '-D', 'main');
    const task = site.task();
    const attempt = await task.attempt('cp trunk.txt seen.txt');
    task.expectHandedIn(attempt, ['A seen.txt']);
    expect(attempt.commit.targetBranch).toBe('trunk');
  });

  test.each(['--dry-run', 'trunk:refs/heads/stolen', '+refs/heads/*', 'trunk~1', '@{-1}', 'task/missing'])(
    'a baseBranch of %s is refused before any work',
    async (baseBranch) => {
      const task = site.task(undefined, { customFields: { baseBranch } });
      const { run } = await task.attempt('echo a > a.txt');
      expect(run.failureReason).toMatch(
        baseBranch === 'task/missing' ? /^base_not_found/ : /^invalid_base_branch/,
      );
      expect(task.prompt).toBeNull();
    },
  );
});

test('exec refuses an id that can name no branch before it starts anything', async () => {
  const folder = scratch();
  const { exitCode, stderr } = await cpa(folder, ['exec', 'Work', '--id', 'a..b', '--adapter', 'echo']);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining('"a..b" cannot name')]);
});

test.each(['a..b', 'a.lock', 'a.'])(
  'the id %s, which is no valid ref, is refused before any work',
  async (id) => {
    const task = site.task(id);
    const refusal = await task.attempt('echo a > a.txt').then(({ run }) => run.failureReason, String);
    expect(refusal).toMatch(/invalid_public_id|\b4\d\d\b.*publicId/);
    expect(task.prompt).toBeNull();
  },
);
