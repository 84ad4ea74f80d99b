import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test } from 'vitest';
import { sharedSite } from '../../pitfalls/support/site.js';
import { type Attempt, type Task, until } from '../../pitfalls/support/task.js';
import { TOKEN } from '../../workspace/pool.js';
import { people } from './support.js';

const site = sharedSite((site) => site.overHttp());
const person = people(site);

afterEach(() => void (site.http.state = 'up'));

/** A task whose base has a commit that will be purged, with a later one on top. */
function withSecret(content = `token: ${TOKEN}\n`) {
  const task = site.task();
  const [secret, work] = [`${task.id}.secret`, `${task.id}.txt`];
  const leak = person.commit({ [secret]: content });
  person.commit({ [`${task.id}.later`]: 'later\n' });
  const expectMerged = async () => {
    expect(await person.approve(task)).toMatchObject({ status: 'passed' });
    expect(person.files('main')).toEqual(expect.arrayContaining([work, `${task.id}.later`]));
    expect(person.everHad('main')).not.toContain(secret);
  };
  return { task, secret, work, leak, purge: () => person.purge(leak), expectMerged };
}

/** As if the next runner were another. */
const forget = ({ id }: Task) => rmSync(join(site.pool, '.tasks', `${id}.json`));

/** The files that the console shows for review. */
async function reviewed({ artifacts }: Attempt) {
  const { id } = artifacts.find(({ type }) => type === 'commit');
  return (await site.api.get(`/ext/console/diffs/${id}`)).files.map(({ path }: any) => path);
}

describe('a person force-pushes main without a commit', () => {
  test("during the turn: only the task's own commits go out, on the new base", async () => {
    const { task, secret, work, purge, expectMerged } = withSecret();
    const attempt = await task.attemptAround(
      `echo a > ${work}; commit Mine; echo b >> ${work}; pause`,
      purge,
    );
    task.expectHandedIn(attempt, [`A ${work}`]);
    expect(task.messages()).toEqual([expect.stringContaining(task.id), 'Mine\n']);
    expect(person.everHad(task.branch)).not.toContain(secret);
    expect(attempt.report).toContain('carried onto');
    await expectMerged();
  });

  test('between attempts: the copy follows with its uncommitted work, and the agent can rebase and commit', async () => {
    const { task, secret, work, purge, expectMerged } = withSecret('no rule knows this one\n');
    await task.attempt(`echo a > ${work}; commit Mine; echo loose > ${work}.2; exit 1`);
    purge();
    const attempt = await task.attempt(`test ! -e ${secret}; commit Loose; git rebase -q main`);
    task.expectHandedIn(attempt, [`A ${work}`, `A ${work}.2`]);
    expect(task.prompt).toContain('Do not merge them back');
    expect(person.everHad(task.branch)).not.toContain(secret);
    await expectMerged();
  });

  test('while the push is owed: the work is carried and pushed, without the agent', async () => {
    const { task, secret, work, purge } = withSecret();
    await task.attemptAround(`echo a > ${work}; pause`, () => (site.http.state = 'down'));
    purge();
    site.http.state = 'up';
    task.expectHandedIn(await task.attempt('exit 1'), [`A ${work}`]);
    expect(task.prompt).toBeNull();
    expect(person.everHad(task.branch)).not.toContain(secret);
  });

  test('during review: the merge leaves it out', async () => {
    const { task, work, purge, expectMerged } = withSecret();
    const attempt = await task.attempt(`echo a > ${work}`);
    purge();
    expect(await reviewed(attempt)).toEqual([work]);
    expect(await person.show(task)).toContain('main was rewritten');
    await expectMerged();
  });

  test('during review, and another attempt follows: its review leaves it out, and warns of merging on the forge', async () => {
    const { task, work, purge, expectMerged } = withSecret();
    await task.attempt(`echo a > ${work}`);
    purge();
    await task.sendBack(`echo b >> ${work}`);
    expect(await reviewed(await task.finished())).toEqual([work]);
    expect(await person.show(task)).toMatch(/main was rewritten.*a merge on the forge would bring/s);
    await expectMerged();
  });

  test('during review, and a runner with no record of the task goes on with it: the merge leaves it out', async () => {
    const { task, work, purge, expectMerged } = withSecret();
    await task.attempt(`echo a > ${work}`);
    purge();
    await until(() => !existsSync(task.container));
    forget(task);
    await task.sendBack(`echo b >> ${work}`);
    expect(await reviewed(await task.finished())).toEqual([work]);
    await expectMerged();
  });

  test('during review, and the next attempt merges the new main: the merge still leaves it out', async () => {
    const { task, work, purge, expectMerged } = withSecret();
    await task.attempt(`echo a > ${work}`);
    purge();
    await task.sendBack(`git merge -q --no-edit main; echo b >> ${work}`);
    expect(await reviewed(await task.finished())).toEqual([work]);
    expect(task.prompt).toContain('The merge will leave them out');
    await expectMerged();
  });

  test('after unfinished work was pushed, and other runners finish and merge it: the merge leaves it out', async () => {
    const { task, work, purge, expectMerged } = withSecret('plain\n');
    await task.attemptAround(`echo a > ${work}; pause; sleep 60`, () => task.cancel());
    expect(task.tip).not.toBeNull();
    purge();
    await until(async () => (await site.cpa(['workspace', 'remove', task.id])).exitCode === 0);
    forget(task);
    expect(await reviewed(await task.attempt(`echo b >> ${work}`))).toEqual([work]);
    expect(task.prompt).toContain('The merge will leave them out');
    await until(() => !existsSync(task.container));
    forget(task);
    await expectMerged();
  });

  test('that the agent has edited: nothing is pushed, and the next attempt goes on without that edit', async () => {
    const { task, secret, work, purge } = withSecret('one\n');
    const held = await task.attemptAround(
      `echo a > ${work}; echo edit-of-a-purged-file >> ${secret}; pause`,
      purge,
    );
    task.expectHeld(held, 'history_rewritten', secret);
    task.expectHandedIn(await task.attempt('true'), [`A ${work}`]);
    expect(person.everHad(task.branch)).not.toContain(secret);
    const saved = /earlier work is in commit (\w+)/.exec(task.prompt ?? '')?.[1];
    expect(site.refsHolding('edit-of-a-purged-file')).toEqual([expect.stringContaining(`-${saved}`)]);
  });

  test('that published work has edited: a person is told what to do, and that works', async () => {
    const { task, secret, work, purge } = withSecret('one\n');
    await task.attempt(`echo a > ${work}; commit Mine; echo two >> ${secret}`);
    purge();
    const main = site.forge.git('rev-parse', 'main');
    expect(await person.approve(task)).toMatchObject({ status: 'failed' });
    expect(await person.show(task)).toMatch(/git rebase --onto origin\/main \w{12} task.*or delete it/);
    expect(site.forge.git('rev-parse', 'main')).toBe(main);

    site.forge.git('branch', '-D', task.branch);
    task.expectHandedIn(await task.attempt(`echo again > ${work}`), [`A ${work}`]);
    expect(person.everHad(task.branch)).not.toContain(secret);
  });

  test("and rebases the task's branch in a way that copies it: the merge is refused, with the command that mends it", async () => {
    const { task, secret, work, purge } = withSecret('plain\n');
    await task.attempt(`echo a > ${work}`);
    purge();
    person.inCheckout('checkout', '-q', '-B', task.branch, `origin/${task.branch}`);
    person.inCheckout('rebase', '-q', 'main');
    person.inCheckout('push', '-q', '--force', 'origin', 'HEAD');
    await task.sendBack('true');
    await task.finished();
    expect(await person.approve(task)).toMatchObject({ status: 'failed' });
    expect(await person.show(task)).toMatch(/repeats one that was removed from main.*git rebase --onto/);
    expect(person.everHad('main')).not.toContain(secret);
  });

  test('and the agent cherry-picks it: nothing is pushed until it is dropped', async () => {
    const { task, secret, work, leak, purge } = withSecret('plain\n');
    await task.attempt(`echo a > ${work}; commit Mine; exit 1`);
    purge();
    const held = await task.attempt(`git cherry-pick ${leak}`);
    task.expectHeld(held, 'history_rewritten', 'repeats one');
    task.expectHandedIn(await task.attempt(/"(git rebase .*)"/.exec(held.run.output.reason)![1]), [
      `A ${work}`,
    ]);
    expect(person.everHad(task.branch)).not.toContain(secret);
  });

  test('twice, each time seen by another attempt: the merge leaves out both', async () => {
    const { task, work, purge } = withSecret();
    await task.attempt(`echo a > ${work}`);
    purge();
    await task.sendBack(`echo b >> ${work}`);
    await task.finished();
    person.purge(site.forge.git('rev-parse', 'main'));
    expect(await person.approve(task)).toMatchObject({ status: 'passed' });
    expect(new Set(person.everHad('main').filter((file) => file.startsWith(`${task.id}.`)))).toEqual(
      new Set([work]),
    );
  });

  test('during review, and a runner that has no record of the task merges', async () => {
    const { task, work, purge, expectMerged } = withSecret();
    await task.attempt(`echo a > ${work}`);
    rmSync(join(site.pool, '.tasks', `${task.id}.json`));
    purge();
    await expectMerged();
  });

  test('while the gate holds a commit of the agent: the mended work goes out alone', async () => {
    const { task, secret, work, purge } = withSecret('plain\n');
    const key = TOKEN.replace('x7K', 'y8L');
    task.expectHeld(
      await task.attempt(`echo a > ${work}; echo ${key} > key; commit Mine`),
      'secret_detected',
    );
    purge();
    task.expectHandedIn(await task.attempt(`test -e ${work}; rm key`), [`A ${work}`]);
    expect(person.everHad(task.branch)).not.toContain(secret);
    expect([site.forgeHolds(key), site.refsHolding(key)]).toEqual([false, []]);
  });
});

describe("a reviewer removes commits from the task's branch", () => {
  async function withTwoCommits() {
    const task = site.task();
    await task.attempt(`echo a > kept.txt; commit Kept; echo dropped-from-${task.id} > dropped.txt`);
    const dropped = task.tip;
    const rewind = () => site.forge.git('branch', '-f', task.branch, `${task.branch}~`);
    return { task, dropped, rewind, savedRefs: () => site.refsHolding(`dropped-from-${task.id}`) };
  }

  test('by a rewind: the next attempt follows, and its prompt names the saved ref', async () => {
    const { task, rewind, savedRefs } = await withTwoCommits();
    rewind();
    await task.sendBack('test ! -e dropped.txt; echo b > new.txt');
    task.expectHandedIn(await task.finished(), ['A kept.txt', 'A new.txt']);
    expect(savedRefs().filter((ref) => task.prompt?.includes(ref))).toHaveLength(1);
  });

  test('during the turn: the new work goes out without them', async () => {
    const { task, rewind, savedRefs } = await withTwoCommits();
    await task.sendBack('echo b > new.txt; pause');
    await task.paused();
    rewind();
    task.resume();
    task.expectHandedIn(await task.finished(), ['A kept.txt', 'A new.txt']);
    expect(person.everHad(task.branch)).not.toContain('dropped.txt');
    expect(savedRefs()).not.toEqual([]);
  });

  test('and the agent merges them back: they stay out', async () => {
    const { task, dropped, rewind } = await withTwoCommits();
    rewind();
    await task.sendBack(`echo b > new.txt; commit New; git merge -q --no-edit ${dropped}`);
    task.expectHandedIn(await task.finished(), ['A kept.txt', 'A new.txt']);
    expect(person.everHad(task.branch)).not.toContain('dropped.txt');
  });

  test('by an amend, while the copy has unpublished work: that work is carried onto the amended commit', async () => {
    const { task } = await withTwoCommits();
    await task.sendBack('echo b > new.txt; commit New; echo c > loose.txt; exit 1');
    await task.finished();
    person.inCheckout('fetch', '-q');
    person.inCheckout('checkout', '-q', '--detach', `origin/${task.branch}~`);
    person.inCheckout('commit', '-q', '--amend', '-m', 'Reworded');
    person.inCheckout('push', '-q', '--force', 'origin', `HEAD:${task.branch}`);
    task.expectHandedIn(await task.attempt('true'), ['A kept.txt', 'A loose.txt', 'A new.txt']);
    expect(task.messages().slice(1)).toEqual(['New\n', 'Reworded\n']);
  });
});

describe('the agent works on a branch with a name like its own, and exits 1', () => {
  test.each([
    ['task/ID-fix', 'git checkout -q -b'],
    ['task/ID/fix', 'git branch -m'],
    ['task', 'git branch -m'],
  ])('%s: the next attempt runs, and hands the work in', async (name, leave) => {
    const task = site.task();
    await task.attempt(`${leave} ${name.replace('ID', task.id)}; echo a > a.txt; commit Mine; exit 1`);
    task.expectHandedIn(await task.attempt('echo b > b.txt'), ['A a.txt', 'A b.txt']);
    expect(task.prompt).toContain('left the copy on the branch');
  });
});
