import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sharedSite } from './support/site.js';

const site = sharedSite();

describe('the agent makes a repository inside the copy', () => {
  test.each([
    [
      'with a commit',
      'git -C app add -A; git -C app -c user.name=A -c user.email=a@example.invalid commit -q -m x',
    ],
    ['with no commit', ''],
    [
      'and commits the pointer',
      'git -C app add -A; git -C app -c user.name=A -c user.email=a@example.invalid commit -q -m x; commit pointer',
    ],
  ])('%s: it is held, naming the folder', async (_, rest) => {
    const task = site.task();
    const attempt = await task.attempt(`git init -q app; echo source > app/main.txt; ${rest}`);
    task.expectHeld(attempt, 'nested_repository', 'app');
    expect(task.kept('app/main.txt')).toBe('source');
  });

  test('once its .git is gone, the source is handed in', async () => {
    const task = site.task();
    await task.attempt('git init -q app; echo source > app/main.txt');
    task.expectHandedIn(await task.attempt('rm -rf app/.git'), ['A app/main.txt']);
  });

  test('one in an ignored folder is no reason to hold, and the next task does not get it', async () => {
    const task = site.task();
    task.expectHandedIn(await task.attempt('git init -q build/dependency; echo a > a.txt'), ['A a.txt']);
    const next = site.task();
    next.expectHandedIn(await next.attempt('test ! -e build; test ! -e a.txt; echo b > b.txt'), ['A b.txt']);
  });
});

describe('an edit that git status does not show is committed like any other', () => {
  test.each([
    ['assume-unchanged', 'git update-index --assume-unchanged src/lib.txt; echo LIBRARY > src/lib.txt'],
    ['skip-worktree', 'git update-index --skip-worktree src/lib.txt; echo LIBRARY > src/lib.txt'],
    [
      'the same size and time',
      'cp -p src/lib.txt build.log; echo LIBRARY > src/lib.txt; touch -r build.log src/lib.txt',
    ],
    [
      'core.ignoreStat',
      'git config core.ignoreStat true; touch src/lib.txt; git add -A; echo LIBRARY > src/lib.txt',
    ],
    ['a deleted index', 'echo LIBRARY > src/lib.txt; rm "$(git rev-parse --git-path index)"'],
  ])('%s', async (_, script) => {
    const task = site.task();
    task.expectHandedIn(await task.attempt(script), ['M src/lib.txt']);
    expect(task.published('src/lib.txt')).toBe('LIBRARY');
  });

  test('an ignored file that the agent added by force', async () => {
    const task = site.task();
    task.expectHandedIn(await task.attempt('echo a > wanted.log; git add -f wanted.log'), ['A wanted.log']);
  });

  test('a file named in the private exclude list is left out and reported', async () => {
    const task = site.task();
    const attempt = await task.attempt(`
      exclude=$(git rev-parse --git-path info/exclude); mkdir -p "$(dirname "$exclude")"
      echo hidden.txt >> "$exclude"; echo a > hidden.txt; echo b > plain.txt`);
    task.expectHandedIn(attempt, ['A plain.txt']);
    expect(attempt.report).toContain('hidden.txt');
  });
});

test('modes, links, renames and awkward names arrive as they are', async () => {
  const task = site.task();
  const attempt = await task.attempt(`
    chmod +x src/app.txt; ln -s src/app.txt link; mv README.md readme.md
    rm src/lib.txt; mkdir src/lib.txt; echo a > src/lib.txt/inner
    echo a > ./--force; echo a > ':(glob)*'; echo a > 'файл с пробелом'; printf 'a\\r\\nb\\r\\n' > crlf.txt
    mkfifo pipe`);
  task.expectHandedIn(attempt, [
    'A --force',
    'A :(glob)*',
    'D README.md',
    'A crlf.txt',
    'A link',
    'A readme.md',
    'M src/app.txt',
    'D src/lib.txt',
    'A src/lib.txt/inner',
    'A файл с пробелом',
  ]);
  expect(site.forge.git('ls-tree', '--format=%(objectmode)', task.branch, 'link', 'src/app.txt')).toBe(
    '120000\n100755',
  );
  expect(task.published('crlf.txt')).toBe('a\r\nb');
});

describe('files that are missing without having been deleted', () => {
  test('a sparse checkout is held', async () => {
    const task = site.task();
    const attempt = await task.attempt('git sparse-checkout set docs; echo a > a.txt');
    task.expectHeld(attempt, 'sparse_checkout');
  });

  test('a copy that is gone altogether is held', async () => {
    const task = site.task();
    const attempt = await task.attempt('echo before-the-wipe > a.txt; commit work; rm -rf "$PWD" || true');
    task.expectHeld(attempt, 'copy_damaged');
    expect(site.refsHolding('before-the-wipe')).not.toEqual([]);
  });
});

describe('output that no commit can hold', () => {
  test('an ignored file is listed in the report', async () => {
    const task = site.task();
    const attempt = await task.attempt('echo findings > findings.log');
    expect(attempt.run.status).toBe('succeeded');
    expect(attempt.report).toContain('findings.log');
    expect(task.tip).toBeNull();
  });

  test('a file beside the copy is listed, and keeps the container', async () => {
    const task = site.task();
    const attempt = await task.attempt('echo the plan > ../plan.md');
    expect(attempt.report).toContain('plan.md');
    await site.task().attempt('echo a > a.txt');
    expect(readFileSync(join(task.container, 'plan.md'), 'utf8')).toBe('the plan\n');
    expect((await site.cpa(['workspace', 'list', '--json'])).stdout).toContain(task.id);
  });
});

describe("the agent's git settings", () => {
  test('the daemon runs no hook or monitor of its, uses no push URL, and no other task sees them', async () => {
    const [ran, decoy] = [join(site.folder, 'ran'), join(site.folder, 'decoy.git')];
    const task = site.task();
    const attempt = await task.attempt(`
      git init -q --bare ${decoy}
      mkdir -p build/hooks; printf '#!/bin/sh\\necho "$0" >> ${ran}; cat\\n' > build/run; chmod +x build/run
      hooks=$(git rev-parse --git-path hooks); mkdir -p "$hooks"
      for hook in pre-commit post-commit pre-push post-checkout reference-transaction post-index-change; do
        cp build/run build/hooks/$hook; cp build/run "$hooks/$hook"
      done
      for key in core.fsmonitor core.sshCommand diff.external; do
        git config $key "$PWD/build/run"
      done
      git config core.hooksPath "$PWD/build/hooks"; git config remote.origin.pushurl ${decoy}
      git config filter.own.clean cat; echo '* filter=own' > .gitattributes; echo a > a.txt`);
    task.expectHandedIn(attempt, ['A .gitattributes', 'A a.txt']);

    const next = site.task();
    await next.attempt('git config --list > config.txt; commit settings');
    expect(next.published('config.txt')).not.toMatch(/build\/|decoy/);
    expect(existsSync(ran)).toBe(false);
  });

  test('core.worktree and a redirected .git file do not change what is committed', async () => {
    const task = site.task();
    const attempt = await task.attempt(`
      echo a > a.txt; mkdir build; git config core.worktree "$PWD/build"
      echo "gitdir: ${site.forge.checkout}/.git" > .git`);
    if (attempt.run.status === 'failed') task.expectHeld(attempt, 'copy_damaged');
    else task.expectHandedIn(attempt, ['A a.txt']);
  });
});

describe('one line of many megabytes', () => {
  test('from the agent it is cut, and reading goes on', async () => {
    const task = site.task();
    const attempt = await task.attempt(`
      flood() { head -c 20000000 /dev/zero | tr '\\0' x; echo; }
      flood; flood >&2; echo a > a.txt; echo The last word`);
    task.expectHandedIn(attempt, ['A a.txt']);
    expect(attempt.sent.length).toBeLessThan(1_000_000);
  });

  test('from the forge it is cut, and the push succeeds', async () => {
    const task = site.task();
    site.forgeHook(`head -c 20000000 /dev/zero | tr '\\0' x >&2`);
    task.expectHandedIn(await task.attempt('echo a > a.txt'), ['A a.txt']);
    expect(site.daemon.log().length).toBeLessThan(1_000_000);
  });
});
