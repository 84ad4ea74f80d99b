import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { git, writeFiles } from '../../support/repositories.js';
import { killProcessesOf, processesOf } from '../../pitfalls/support/processes.js';
import { ownSite, type Site } from '../../pitfalls/support/site.js';
import { until } from '../../pitfalls/support/task.js';

const NO_SANDBOX = { CONTROL_PLANE_AGENT_SANDBOX: 'off' };
const DEV_SERVER = `setsid sh -c 'while :; do sleep 0.1; done' dev-server </dev/null >/dev/null 2>&1 &`;

const devServers = (site: Site) =>
  processesOf(site.folder).filter(({ command }) => command.endsWith('dev-server'));

/** Puts a `git` on the daemon's PATH that runs `instead` for the first command that matches `pattern`. */
function interceptGit(site: Site, pattern: string, instead: string) {
  const real = execFileSync('sh', ['-c', 'command -v git'], { encoding: 'utf8' }).trim();
  const [bin, met] = [join(site.folder, 'bin'), join(site.folder, 'intercepted')];
  mkdirSync(bin);
  writeFileSync(
    join(bin, 'git'),
    `#!/bin/sh
    case " $* " in ${pattern}) if test ! -e ${met}; then ${real} "$@"; ${instead}; : > ${met}; exec sleep 600; fi;; esac
    exec ${real} "$@"\n`,
    { mode: 0o755 },
  );
  site.env.PATH = `${bin}:${site.env.PATH}`;
  return () => until(() => existsSync(met));
}

/** Waits for the attempt that ends the task, past the one that the kill cut short. */
async function recovered(task: ReturnType<Site['task']>) {
  const attempt = await task.finished();
  return attempt.run.status === 'succeeded' ? attempt : task.finished();
}

describe('kill -9', () => {
  test('while a copy is being made: the retry gets a whole tree, and commits no deletion', async () => {
    const site = ownSite();
    const halfMade = interceptGit(
      site,
      `*" read-tree "*" -u "*|*" checkout-index "*`,
      `find ${site.pool} -name lib.txt -delete`,
    );
    await site.up();
    const task = site.task();
    await task.start('cp src/lib.txt seen.txt');
    await halfMade();
    killProcessesOf(site.folder);
    await site.daemon.exited;

    await site.up();
    task.expectHandedIn(await recovered(task), ['A seen.txt']);
  });

  test('while a copy is being removed: the next attempt gets a whole tree', async () => {
    const site = ownSite();
    await site.up();
    const task = site.task();
    await task.attempt('mkdir build; cd build; seq 3000 | xargs touch; echo a > ../a.txt');
    await until(() => !existsSync(task.copy));
    killProcessesOf(site.folder);
    await site.daemon.exited;

    await site.up();
    await task.sendBack('test ! -e build; cp src/lib.txt seen.txt');
    task.expectHandedIn(await task.finished(), ['A a.txt', 'A seen.txt']);
  });

  test("in mid-turn: the agent's processes hold no lock and are ended, git's locks are cleared, and the work goes on", async () => {
    const site = ownSite();
    await site.up(NO_SANDBOX);
    const task = site.task();
    await task.start(`
      echo a > before.txt; ${DEV_SERVER}
      for lock in index HEAD refs/heads/${task.branch}; do : > "$(git rev-parse --git-path $lock).lock"; done
      pause`);
    await task.paused();
    await site.daemon.stop('SIGKILL');
    expect(() =>
      execFileSync('flock', ['-n', join(site.pool, '.locks', `${task.id}.lock`), 'true']),
    ).not.toThrow();

    task.script('echo b > after.txt; commit after; pause');
    await site.up(NO_SANDBOX);
    await task.paused();
    expect(devServers(site)).toEqual([]);
    task.resume();
    expect((await task.finished()).run.failureReason).toBe('restart_recovery');
    task.expectHandedIn(await task.finished(), ['A after.txt', 'A before.txt']);
  });
});

test('without a sandbox, what the agent leaves running is ended before the commit and on cancel', async () => {
  const site = ownSite();
  await site.up(NO_SANDBOX);
  const task = site.task();
  const attempt = await task.attempt(`
    ${DEV_SERVER}
    (while :; do echo tick >> ticks.txt; sleep 0.01; done) &
    until test -s ticks.txt; do sleep 0.01; done
    : > "$(git rev-parse --git-path index).lock"`);
  task.expectHandedIn(attempt, ['A ticks.txt']);
  expect(devServers(site)).toEqual([]);

  const cancelled = site.task();
  await cancelled.start(`echo before-the-cancel > a.txt; trap '' TERM; ${DEV_SERVER} pause`);
  await cancelled.paused();
  await cancelled.cancel();
  expect((await cancelled.finished()).run.status).toBe('cancelled');
  expect(devServers(site)).toEqual([]);
  expect(site.refsHolding('before-the-cancel')).not.toEqual([]);
});

describe('the disk', () => {
  test('below the floor nothing is claimed, readiness says why, and no dirty copy is evicted', async () => {
    const site = ownSite();
    const dirty = site.task();
    await dirty.exec('echo unsaved > a.txt; exit 1');
    await site.up({
      CONTROL_PLANE_AGENT_MIN_FREE_DISK: '900TB',
      CONTROL_PLANE_AGENT_MAX_WORKSPACES: '0',
      CONTROL_PLANE_AGENT_POLL: '0.05',
    });
    await site.task().start('true');
    const ready = async () => fetch(`${await site.daemon.listening}/health/ready`);
    await expect.poll(async () => (await ready()).text()).toMatch(/MIN_FREE_DISK|free/);
    expect((await ready()).status).toBe(503);
    await site.cpa(['workspace', 'list']);
    expect(await site.api.list('/v1/runs')).toHaveLength(1);
    expect(dirty.kept('a.txt')).toBe('unsaved');
  });

  test("eviction goes by last use, not by a folder's mtime, and passes over dirty copies", async () => {
    const site = ownSite();
    await site.up({ CONTROL_PLANE_AGENT_MAX_WORKSPACES: '3' });
    const [dirty, old, recent, last] = [site.task(), site.task(), site.task(), site.task()];
    await dirty.attempt('echo unsaved > a.txt; exit 1');
    await recent.attempt('exit 1');
    await old.attempt('echo only-committed > a.txt; commit work; exit 1');
    await recent.attempt('exit 1');
    utimesSync(recent.container, 1, 1);
    utimesSync(old.container, 4e9, 4e9);
    await last.attempt('exit 1');

    await until(() => !existsSync(old.container));
    expect(existsSync(recent.copy)).toBe(true);
    expect(dirty.kept('a.txt')).toBe('unsaved');
    old.expectHandedIn(await old.attempt('true'), ['A a.txt']);
  });
});

test("the daemon's own git identity, settings and locale have no effect on evidence", async () => {
  const site = ownSite();
  const home = site.env.HOME!;
  writeFiles(home, {
    '.gitconfig': `[user]\nname = Someone\nemail = someone@example.invalid
      [commit]\ngpgsign = true\n[gpg]\nprogram = false\n[push]\ngpgSign = true\nfollowTags = true
      [core]\nautocrlf = true\nfileMode = false\nexcludesFile = ${home}/ignore\n[color]\nui = always
      [i18n]\ncommitEncoding = ISO-8859-1\n[status]\nshowUntrackedFiles = no\n`,
    ignore: '*.bak\n',
    '.config/git/attributes': '* text=auto\n',
  });
  const task = site.task();
  const attempt = await task.exec(`printf 'a\\r\\nb\\r\\n' > a.txt; echo a > a.bak; chmod +x README.md`, {
    GIT_AUTHOR_NAME: 'Someone',
    GIT_COMMITTER_EMAIL: 'someone@example.invalid',
    GIT_AUTHOR_DATE: '2001-01-01T00:00:00Z',
    GIT_DIR: join(site.forge.checkout, '.git'),
    GIT_INDEX_FILE: join(site.folder, 'index'),
    LC_ALL: 'de_DE.UTF-8',
    LANGUAGE: 'de',
  });
  task.expectHandedIn(attempt, ['M README.md', 'A a.txt']);
  expect(task.published('a.txt')).toBe('a\r\nb');
  const identity = 'control-plane-agent <agent@control-plane.local>';
  expect(site.forge.git('log', '-1', '--format=%an <%ae>|%cn <%ce>|%e', task.branch)).toBe(
    `${identity}|${identity}|`,
  );
  expect(site.forge.git('log', '-1', '--format=%as', task.branch)).not.toBe('2001-01-01');
});

test('a copy that the Python runner cut from the mirror is taken over with its work, once its lock is free', async () => {
  const site = ownSite();
  site.useOwnMirror('--bare');
  const task = site.task();
  git(site.mirror, 'worktree', 'add', '-q', '-b', task.branch, task.copy, 'main');
  writeFiles(task.copy, { 'committed.txt': 'a\n' });
  git(task.copy, 'add', '-A');
  git(task.copy, 'commit', '-q', '-m', 'Earlier');
  writeFiles(task.copy, { 'loose.txt': 'b\n', 'src/lib.txt': null });
  writeFiles(site.pool, { [`.locks/${task.id}.lock`]: '' });
  const lock = join(site.pool, '.locks', `${task.id}.lock`);
  const holder = spawn('flock', ['--close', lock, 'sh', '-c', 'echo held; cat']);
  await once(holder.stdout, 'data');
  await site.up();
  expect((await task.attempt('true')).run.failureReason).toMatch(/^workspace_busy/);

  holder.stdin.end();
  await once(holder, 'exit');
  const attempt = await task.attemptAround('pause', () =>
    expect(() => execFileSync('flock', ['-n', lock, 'true'])).toThrow(),
  );
  task.expectHandedIn(attempt, ['A committed.txt', 'A loose.txt', 'D src/lib.txt']);
});

test('a folder that the daemon cannot read is held, not committed as deleted; a read-only one is no trouble', async () => {
  const site = ownSite();
  const asUser = process.getuid!() === 0 ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : [];
  await site.up(NO_SANDBOX, asUser);
  const task = site.task();
  task.expectHeld(
    await task.attempt('mkdir new; echo a > new/a.txt; chmod 0 new src'),
    'unreadable_files',
    'new',
  );
  task.expectHandedIn(await task.attempt('chmod 555 new src; mkdir -p build/cache; chmod 555 build'), [
    'A new/a.txt',
  ]);
  const next = site.task();
  next.expectHandedIn(await next.attempt('test ! -e build; test ! -e new; echo b > src/b.txt'), [
    'A src/b.txt',
  ]);
  const closed = site.task();
  closed.expectHandedIn(
    await closed.attempt('echo c > c.txt; mkdir -m 0 ../own; chmod -R a-w ../.repositories; chmod 0 .. .'),
    ['A c.txt'],
  );
});

test('a repository that uses LFS is refused clearly on a host without git-lfs', async () => {
  const site = ownSite();
  site.forge.commit({ '.gitattributes': '*.weights filter=lfs -text\n' });
  const bin = join(site.folder, 'bin');
  mkdirSync(bin);
  execFileSync(
    'sh',
    [
      '-c',
      `for folder in $(echo "$PATH" | tr : ' '); do ln -s "$folder"/* ${bin}; done; rm -f ${bin}/git-lfs`,
    ],
    { stdio: 'ignore' },
  );
  const task = site.task();
  const { run } = await task.exec('echo a > a.weights', { PATH: bin });
  expect(`${run.failureReason} ${run.output.reason}`).toContain('git-lfs');
  expect(task.prompt).toBeNull();
});
