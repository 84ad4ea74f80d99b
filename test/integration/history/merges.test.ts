import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ownSite, sharedSite } from '../../pitfalls/support/site.js';
import { people } from './support.js';

const LINES = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\n';

describe('with default settings', () => {
  const site = sharedSite();
  const person = people(site);
  const runsOf = async (id: string) =>
    site.api.list(`/v1/runs?taskId=${(await site.api.get(`/v1/tasks/${id}`)).id}`);

  test.each(['-merge', 'binary', 'merge=binary'])('a file marked %s is not blended', async (attribute) => {
    const task = site.task();
    const file = `${task.id}/data.txt`;
    person.commit({ [file]: LINES });
    await task.attempt(`sed -i s/one/ONE/ ${file}`);
    const main = person.commit({
      [file]: LINES.replace('seven', 'SEVEN'),
      [`${task.id}/.gitattributes`]: `*.txt ${attribute}\n`,
    });
    task.script('true');
    expect(await person.approve(task)).toMatchObject({ status: 'failed' });
    await task.finished();
    expect(task.prompt).toContain(`conflicts with main in ${file}`);
    expect(site.forge.git('rev-parse', 'main')).toBe(main);
  });

  test("merge=union joins both sides, and it is the target's attributes that count", async () => {
    const task = site.task();
    person.commit({ NEWS: 'old\n', '.gitattributes': 'NEWS merge=union\n' });
    await task.attempt('echo task >> NEWS; git rm -q .gitattributes');
    person.commit({ NEWS: 'old\nbase\n' });
    person.inCheckout('merge', '-q', '--no-edit', `origin/${task.branch}`);
    expect(await person.approve(task)).toMatchObject({ status: 'passed' });
    expect(site.forge.git('show', 'main:NEWS')).toBe('old\nbase\ntask');
    expect(site.forge.git('rev-parse', 'main^{tree}')).toBe(person.inCheckout('rev-parse', 'HEAD^{tree}'));
  });

  test.each<[string, (file: string) => Record<string, string | null>]>([
    ['deleted', () => ({})],
    ['deleted, and its lines are changed further', (file) => ({ [file]: 'further\n' })],
    ['deleted, and the change is reverted', (file) => ({ [file]: null })],
  ])('a branch that was squash-merged and %s is done on approval', async (_, later) => {
    const task = site.task();
    await task.attempt(`echo a > ${task.id}.txt; commit One; echo b >> ${task.id}.txt`);
    person.squashMerge(task);
    const main = person.commit(later(`${task.id}.txt`));
    site.forge.git('branch', '-D', task.branch);
    expect(await person.approve(task)).toMatchObject({ status: 'passed' });
    expect([site.forge.git('rev-parse', 'main'), task.tip]).toEqual([main, null]);
    expect(await runsOf(task.id)).toHaveLength(1);
  });

  test('the prompt and `task show` say how far the base has moved, and whether it conflicts', async () => {
    const task = site.task();
    await task.attempt('echo task > README.md');
    expect(await person.show(task)).not.toMatch(/^Base/m);
    person.commit({ 'other.txt': 'other\n' });
    expect(await person.show(task)).toMatch(/^Base +main is 1 commit ahead, with no conflict$/m);
    person.commit({ 'README.md': 'base\n' });
    expect(await person.show(task)).toMatch(/^Base +main is 2 commits ahead, and conflicts in README\.md$/m);
    await task.sendBack('true');
    await task.finished();
    expect(task.prompt).toContain(
      'main was 2 commits ahead of this branch, and conflicted with it in README.md',
    );
  });

  test('work for a branch that is deleted during review is not merged into the default one', async () => {
    site.forge.git('branch', 'release', 'main');
    const task = site.task(undefined, { customFields: { baseBranch: 'release' } });
    await task.attempt('echo a > for-the-release.txt');
    site.forge.git('branch', '-D', 'release');
    expect(JSON.stringify(await person.approve(task))).toContain('The forge has no branch release');
    expect(person.files('main')).not.toContain('for-the-release.txt');
  });

  test('a default branch that is renamed during review, or during the turn, gets the merge', async () => {
    const [reviewed, working] = [site.task(), site.task()];
    await reviewed.attempt('echo a > reviewed.txt');
    await working.attemptAround('echo a > working.txt; pause', () =>
      site.forge.git('branch', '-m', 'main', 'trunk'),
    );
    for (const task of [reviewed, working])
      expect(await person.approve(task)).toMatchObject({ status: 'passed' });
    expect(person.files('trunk')).toEqual(expect.arrayContaining(['reviewed.txt', 'working.txt']));
    expect(site.forge.git('branch', '--list', 'main')).toBe('');
  });
});

/** A daemon that signs as a member, and deletes what it has merged. */
async function mergingBy(method: string) {
  const site = ownSite();
  const key = join(site.folder, 'signing-key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  writeFileSync(`${key}.allowed`, `bot@example.com ${readFileSync(`${key}.pub`, 'utf8')}`);
  site.forge.git('config', 'gpg.ssh.allowedSignersFile', `${key}.allowed`);
  await site.up({
    CONTROL_PLANE_MERGE_METHOD: method,
    CONTROL_PLANE_DELETE_MERGED: 'on',
    CONTROL_PLANE_AGENT_COMMITTER: 'Bot <bot@example.com>',
    CONTROL_PLANE_AGENT_SIGNING_KEY: key,
  });
  const person = people(site);
  /** Answers main's new commits, newest first, as `<parents> <subject>`. All are signed, and the branch is gone. */
  const merge = async (task: ReturnType<typeof site.task>) => {
    const before = site.forge.git('rev-parse', 'main');
    expect(await person.approve(task)).toMatchObject({ status: 'passed' });
    expect(task.tip).toBeNull();
    const log = site.forge.git('log', '--first-parent', '--format=%G? %ce|%p|%s', `${before}..main`);
    const commits = log.split('\n').map((line) => line.split('|'));
    expect(commits.map(([signer]) => signer)).toEqual(commits.map(() => 'G bot@example.com'));
    return commits.map(([, parents, subject]) => `${parents.split(' ').length} ${subject}`);
  };
  return { site, person, merge };
}

describe('CONTROL_PLANE_MERGE_METHOD', () => {
  const WORK = 'echo a > a.txt; commit First; echo b > b.txt';
  const TEMPLATE = { '.agents/runner.yaml': "version: 1\ncommit:\n  message: 'chore: {title} ({id})'\n" };

  test("merge: a merge commit, worded by the target's template", async () => {
    const { site, person, merge } = await mergingBy('merge');
    const task = site.task();
    await task.attempt(WORK);
    person.commit(TEMPLATE);
    expect(await merge(task)).toEqual(['2 chore: Do the work (T-1)']);
  });

  test('squash: one commit', async () => {
    const { site, person, merge } = await mergingBy('squash');
    const task = site.task();
    await task.attempt(WORK);
    person.commit({ 'other.txt': 'other\n' });
    expect(await merge(task)).toEqual(['1 T-1: Do the work']);
    expect(person.files('main')).toEqual(expect.arrayContaining(['a.txt', 'b.txt', 'other.txt']));
  });

  test('rebase: a fast-forward where it can, else a line of commits, even after a resolved conflict', async () => {
    const { site, person, merge } = await mergingBy('rebase');
    const [first, second, third] = [site.task(), site.task(), site.task()];
    const { commit } = await first.attempt(WORK);
    await second.attempt('echo c > c.txt; commit Second; echo d > d.txt');
    await third.attempt('echo mine > a.txt');
    expect(await merge(first)).toEqual(['1 T-1: Do the work', '1 First']);
    expect(site.forge.git('rev-parse', 'main')).toBe(commit.commit);
    expect(await merge(second)).toEqual(['1 T-2: Do the work', '1 Second']);

    third.script('git merge main || echo both > a.txt; commit Resolve');
    await person.approve(third);
    await third.finished();
    expect(await merge(third)).toEqual(['1 T-3: Do the work']);
    expect(site.forge.git('show', 'main:a.txt', 'main:d.txt')).toBe('both\nd');
  });

  test('a branch that a person has added to is not deleted, though its approved commit is merged', async () => {
    const { site, person } = await mergingBy('merge');
    const task = site.task();
    await task.attempt(WORK);
    person.squashMerge(task);
    const later = task.reviewerPushes({ 'later.txt': 'later\n' });
    expect(await person.approve(task)).toMatchObject({ status: 'passed' });
    expect(task.tip).toBe(later);
  });
});
