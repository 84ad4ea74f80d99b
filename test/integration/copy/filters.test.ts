import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sharedSite } from '../../pitfalls/support/site.js';
import { git } from '../../support/repositories.js';
import { people } from '../history/support.js';
import { onBranch, runnerFile } from './support.js';

const site = sharedSite(({ forge, folder, env }) => {
  env.CONTROL_PLANE_AGENT_CHECKS = 'on';
  execFileSync('git-crypt', ['init'], { cwd: forge.checkout, stdio: 'pipe' });
  execFileSync('git-crypt', ['export-key', join(folder, 'scripts/crypt-key')], { cwd: forge.checkout });
});
const UNLOCK = `git-crypt unlock ${site.scripts}/crypt-key`;

/** The file as a person with the key reads it. */
function deciphered(branch: string, path: string) {
  git(site.forge.checkout, 'fetch', '-q', 'origin', branch);
  expect(git(site.forge.checkout, 'show', `FETCH_HEAD:${path}`)).toMatch(/^\0GITCRYPT/);
  return git(site.forge.checkout, 'cat-file', '--filters', `FETCH_HEAD:${path}`);
}

const enciphered = (setup?: string, checks?: string) =>
  onBranch(site, {
    '.gitattributes': 'vault/** filter=git-crypt diff=git-crypt\n',
    'vault/plan.txt': 'the-private-plan\n',
    'vault/other.txt': 'the-other-plan\n',
    ...runnerFile(setup, checks),
  });

describe('git-crypt', () => {
  test('after setup has unlocked it, only the new file is pushed', async () => {
    const { task, base } = enciphered(UNLOCK);
    const attempt = await task.attempt('grep -q the-private-plan vault/plan.txt; echo a > a.txt');
    task.expectHandedIn(attempt, ['A a.txt'], base);
    expect(site.forgeHolds('the-private-plan')).toBe(false);
    expect(attempt.report).not.toContain('vault');
  });

  test("edits go out enciphered, past checks and a reviewer's commit", async () => {
    const { task, base } = enciphered(UNLOCK, 'echo by-a-check >> vault/other.txt');
    const first = await task.attempt('echo step-two >> vault/plan.txt; echo fresh-words > "vault/né w.txt"');
    task.expectHandedIn(first, ['A vault/né w.txt', 'M vault/plan.txt'], base);
    expect(deciphered(task.branch, 'vault/plan.txt')).toBe('the-private-plan\nstep-two');

    await task.sendBack('echo unsaved-words >> vault/plan.txt; exit 1');
    await task.finished();
    task.reviewerPushes({ 'vault/other.txt': 'from-a-reviewer\n' });
    const last = await task.attempt(`
      test "$(git status --porcelain)" = ' M vault/plan.txt' || test "$(git status --porcelain)" = 'M  vault/plan.txt'
      echo answered >> vault/other.txt`);
    task.expectHandedIn(last, ['A vault/né w.txt', 'M vault/other.txt', 'M vault/plan.txt'], base);
    expect(deciphered(task.branch, 'vault/other.txt')).toBe('from-a-reviewer\nanswered');
    expect(deciphered(task.branch, 'vault/plan.txt')).toBe('the-private-plan\nstep-two\nunsaved-words');
    for (const words of ['step-two', 'fresh-words', 'unsaved-words', 'answered'])
      expect(site.forgeHolds(words)).toBe(false);
  });

  test('work that an attempt left uncommitted is carried onto a rewritten base, and merged enciphered', async () => {
    const { task, base, commit } = enciphered(UNLOCK);
    const purged = commit({ 'vault/leak.txt': 'to-be-purged\n' });
    await task.attempt('echo kept-words >> vault/plan.txt; echo new-words > vault/new.txt; exit 1');
    git(site.forge.checkout, 'push', '-q', '--force', 'origin', `${purged}~:${base}`);
    git(site.forge.checkout, 'reset', '-q', '--hard', `${purged}~`);
    commit({ 'vault/other.txt': 'from-the-base\n' });

    const attempt = await task.attempt(
      'test ! -e vault/leak.txt; grep -q from-the-base vault/other.txt; grep -q kept-words vault/plan.txt',
    );
    task.expectHandedIn(attempt, ['A vault/new.txt', 'M vault/plan.txt'], base);
    expect(task.prompt).toMatch(/setup.*unlocked/);
    expect(await people(site).approve(task)).toMatchObject({ status: 'passed' });
    expect(deciphered(base, 'vault/plan.txt')).toBe('the-private-plan\nkept-words');
    expect(deciphered(base, 'vault/other.txt')).toBe('from-the-base');
    expect(site.forge.git('log', '-m', '--format=', '--name-only', base)).not.toContain('leak');
    for (const words of ['kept-words', 'new-words']) expect(site.forgeHolds(words)).toBe(false);
  });

  test('a conflict with the base in an enciphered file fails the merge, and the agent can resolve it', async () => {
    const { task, base, commit } = enciphered(UNLOCK);
    await task.attempt('echo by-the-agent >> vault/plan.txt');
    commit({ 'vault/plan.txt': 'by-a-person\n' });
    task.script(`git merge ${base} || printf 'by-a-person\\nby-the-agent\\n' > vault/plan.txt; commit Merge`);
    expect(await people(site).approve(task)).toMatchObject({ status: 'failed' });
    task.expectHandedIn(await task.finished(), ['M vault/plan.txt'], base);
    expect(deciphered(task.branch, 'vault/plan.txt')).toBe('by-a-person\nby-the-agent');
    expect(site.forgeHolds('by-the-agent')).toBe(false);
  });

  test('a setup that has never succeeded in the copy blocks the task each time', async () => {
    const { task } = enciphered(`test ! -e ran.log || exit 4; echo > ran.log; ${UNLOCK}; exit 3`);
    for (let attempt = 1; attempt <= 2; attempt++)
      expect((await task.attempt('true')).run.output.reason).toContain('exited with 3');
  });

  test('a file that is moved out of reach of its filter, or loses it, is not pushed in clear', async () => {
    const { task, base } = enciphered(UNLOCK);
    task.expectHeld(await task.attempt('git mv vault safe; commit Move'), 'filter_failed', 'safe/plan.txt');
    const mended = await task.attempt(
      `echo 'safe/** filter=git-crypt' > .gitattributes; git add --renormalize .`,
    );
    const moves = ['A safe/other.txt', 'A safe/plan.txt', 'D vault/other.txt', 'D vault/plan.txt'];
    task.expectHandedIn(mended, ['M .gitattributes', ...moves], base);

    const other = enciphered(UNLOCK).task;
    const overwritten = await other.attempt(
      `echo '*.png binary' > .gitattributes; echo more >> vault/plan.txt`,
    );
    other.expectHeld(overwritten, 'filter_failed', 'vault/plan.txt');
    expect(site.forgeHolds('the-private-plan')).toBe(false);
  });

  const SETTINGS = 'kind: Settings of the service\nhost: db7.internal\nphrase: purple otter on a bicycle\n';
  const withSettings = (setup?: string) =>
    onBranch(site, {
      '.gitattributes': 'vault/** filter=git-crypt\n',
      'vault/live.yaml': SETTINGS,
      'sample.yaml': 'kind: Settings of the service\n',
      ...runnerFile(setup),
    });

  test.each([
    ['moved and edited', 'git mv vault/live.yaml out; echo more >> out; rm .gitattributes', UNLOCK],
    ['reformatted', `sed 's/: \\(.*\\)/="\\1"/' vault/live.yaml > out`, UNLOCK],
    [
      'quoted in part, after the agent unlocked it',
      `${UNLOCK}; (seq 99; tail -1 vault/live.yaml) > out`,
      undefined,
    ],
  ])('a file that is %s is not pushed in clear', async (_, work, setup) => {
    const { task } = withSettings(setup);
    task.expectHeld(await task.attempt(work), 'filter_failed', 'out has clear text');
    expect(site.forgeHolds('purple otter')).toBe(false);
  });

  test("a file may repeat an enciphered one's keys, and lines that the base has in clear", async () => {
    const { task, base } = withSettings(UNLOCK);
    const attempt = await task.attempt(
      `(cat sample.yaml; echo 'host: localhost'; echo 'phrase:') > local.yaml`,
    );
    task.expectHandedIn(attempt, ['A local.yaml'], base);
  });

  test('a locked copy holds a file in clear, and lets one be moved', async () => {
    const { task, base } = enciphered();
    task.expectHeld(await task.attempt('echo never-out > vault/new.txt'), 'filter_failed', 'vault/new.txt');
    const moved = await task.attempt('rm vault/new.txt; git mv vault/plan.txt vault/moved.txt');
    task.expectHandedIn(moved, ['A vault/moved.txt', 'D vault/plan.txt'], base);
    expect(site.forgeHolds('never-out')).toBe(false);
  });

  test("clear text in the agent's own earlier commit is never pushed", async () => {
    const { task, base } = enciphered();
    const work = `echo once-in-clear > vault/new.txt; commit early; ${UNLOCK}
      echo once-in-clear > vault/new.txt; git add --renormalize .; commit late`;
    task.expectHeld(await task.attempt(work), 'filter_failed', 'vault/new.txt');
    task.expectHandedIn(await task.attempt('true'), ['A vault/new.txt'], base);
    expect(deciphered(task.branch, 'vault/new.txt')).toBe('once-in-clear');
    expect(site.forgeHolds('once-in-clear')).toBe(false);
  });
});

describe('other filters', () => {
  const define = (name: string, clean: string, smudge: string) =>
    `git config filter.${name}.clean '${clean}'; git config filter.${name}.smudge '${smudge}'`;

  test('one that never gives the same output twice leaves unedited files as they are', async () => {
    const unlock = `${define('sops', 'date +%s%N; base64', 'tail -n +2 | base64 -d')}; rm *.enc; git checkout -- .`;
    const { task, base } = onBranch(site, {
      '.gitattributes': '*.enc filter=sops\n',
      'a.enc': '1\nYQo=\n',
      'b.enc': '2\nYgo=\n',
    });
    task.expectHandedIn(await task.attempt(`${unlock}; echo c >> b.enc`), ['M b.enc'], base);
    expect(task.published('b.enc')).toMatch(/^\d+\nYgpjCg==$/);
  });

  test('a cipher under any name is known by what it has stored, whether it is undefined or fails', async () => {
    const { task, base } = onBranch(site, {
      '.gitattributes': 'private/* filter=team\n',
      'private/a': 'U2FsdGVkX19tYWRlLXVwLXRleHQ=\n',
    });
    task.expectHeld(await task.attempt('echo plain-words > private/b'), 'filter_failed', 'private/b');
    task.expectHeld(await task.attempt(define('team', 'false', 'cat')), 'filter_failed', 'private/b');
    const cipher = 'openssl enc -aes-256-cbc -pbkdf2 -a -k made-up';
    task.expectHandedIn(await task.attempt(define('team', cipher, `${cipher} -d`)), ['A private/b'], base);
    expect(site.forgeHolds('plain-words')).toBe(false);
  });

  test('a cipher that fails holds the work, although git would store the file as it is', async () => {
    const { task } = onBranch(site, { '.gitattributes': '*.enc filter=crypt\n' });
    task.expectHeld(
      await task.attempt(`${define('crypt', 'false', 'cat')}; echo a > a.enc`),
      'filter_failed',
      'a.enc',
    );
  });

  test('an undefined one is ignored, and a defined one runs where the pool is hidden', async () => {
    const { task, base } = onBranch(site, { '.gitattributes': '*.a filter=unknown\n*.b filter=look\n' });
    const look = `tr a-z A-Z; test -e ${site.pool}/.tasks && echo outside || echo inside`;
    const attempt = await task.attempt(`${define('look', look, 'cat')}; echo a > x.a; echo b > x.b`);
    task.expectHandedIn(attempt, ['A x.a', 'A x.b'], base);
    expect([task.published('x.a'), task.published('x.b')]).toEqual(['a', 'B\ninside']);
  });
});

test("the tree is the one that the agent's git add -A gives, under any attributes and settings", async () => {
  const { task } = onBranch(site, {
    '.gitattributes': '*.crlf text eol=crlf\n*.id ident\n*.u16 working-tree-encoding=UTF-16LE\n',
    'old.id': '$Id$\n',
  });
  const expected = join(site.scripts, 'expected');
  const work = (name: string) => `
    printf 'a\\r\\n' > ${name}.crlf; echo '$Id: 12 $' > ${name}.id; echo more >> old.id; printf 'a\\0\\n\\0' > ${name}.u16
    printf 'a\\r\\n' > ${name}.txt; printf 'a\\r\\n' > ${name}.private; echo a > ${name}.skip; chmod +x ${name}.txt
    export GIT_INDEX_FILE=${expected}.index; git read-tree HEAD; git add -A; git write-tree > ${expected}`;
  const settings = `git config core.autocrlf input; git config core.fileMode false
    echo '*.skip' > ${site.scripts}/ignore; git config core.excludesFile ${site.scripts}/ignore
    info=$(git rev-parse --git-path info); mkdir -p $info; echo '*.private -text' > $info/attributes`;
  for (const script of [work('plain'), `${settings}; ${work('own')}`]) {
    const attempt = existsSync(expected)
      ? task.sendBack(script).then(() => task.finished())
      : task.attempt(script);
    expect((await attempt).run.failureReason).toBeNull();
    expect(site.forge.git('rev-parse', `${task.branch}^{tree}`)).toBe(readFileSync(expected, 'utf8').trim());
  }
});

test('a file that is not in its declared encoding is held by name', async () => {
  const { task } = onBranch(site, { '.gitattributes': '*.ps1 working-tree-encoding=UTF-16\n' });
  task.expectHeld(await task.attempt('echo plain > a.ps1'), 'unreadable_files', 'a.ps1');
});
