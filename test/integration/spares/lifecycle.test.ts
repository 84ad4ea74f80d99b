import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ownSite } from '../../pitfalls/support/site.js';
import { until } from '../../pitfalls/support/task.js';
import { prepared, runnerFile, setupOf } from './support.js';

test('the next spare is prepared while the agent works, at low priority, and its task gets its ports', async () => {
  const site = ownSite();
  const base = site.forge.commit(
    runnerFile(`mkdir -p build; echo "$CONTROL_PLANE_RUN_PORT" '$1' $(nice) > build/env`),
  );
  await site.up();
  await prepared(site);
  const work = `test "$(cat build/env)" = "$CONTROL_PLANE_RUN_PORT \\$1 19"; echo a > a.txt`;
  const task = site.task();
  const attempt = await task.attemptAround(`${work}; pause`, () => prepared(site));
  task.expectHandedIn(attempt, ['A a.txt']);
  expect(setupOf(attempt)).toEqual({ revision: base, commit: base, ahead: true, ranAt: expect.any(String) });
  expect(Date.parse(setupOf(attempt).ranAt)).toBeLessThan(Date.parse(attempt.run.startedAt));
});

test('a kill in the middle leaves no spare, and a setup that fails ahead costs no task an attempt', async () => {
  const site = ownSite();
  const [begun, hang, fail] = ['begun', 'hang', 'fail'].map((name) => join(site.scripts, name));
  site.forge.commit(
    runnerFile(
      `mkdir build; touch ${begun}; while test -e ${hang}; do sleep 0.1; done; ! rm ${fail} && touch build/whole`,
    ),
  );
  writeFileSync(hang, '');
  await site.up();
  await until(() => existsSync(begun));
  await site.daemon.stop('SIGKILL');
  const [half] = readdirSync(join(site.pool, '_prepared'));
  await until(() => !execFileSync('ps', ['-eo', 'args'], { encoding: 'utf8' }).includes(hang));
  rmSync(hang);
  writeFileSync(fail, '');

  await site.up();
  await until(() => site.daemon.log().includes('No spare could be prepared'));
  const task = site.task();
  const attempt = await task.attempt('cp build/whole a.txt');
  task.expectHandedIn(attempt, ['A a.txt']);
  expect([attempt.run.attempt, setupOf(attempt).ahead]).toEqual([1, false]);
  await until(() => !existsSync(join(site.pool, '_prepared', half)));
});

test('git-crypt is unlocked ahead, and no task gets clear text of another, or pushes any', async () => {
  const site = ownSite();
  const { checkout } = site.forge;
  const key = join(site.scripts, 'crypt-key');
  execFileSync('git-crypt', ['init'], { cwd: checkout, stdio: 'pipe' });
  execFileSync('git-crypt', ['export-key', key], { cwd: checkout });
  site.forge.commit({
    '.gitattributes': 'vault/** filter=git-crypt diff=git-crypt\n',
    'vault/plan.txt': 'the-private-plan\n',
    ...runnerFile(`git-crypt unlock ${key}`, { setupInputs: [] }),
  });
  await site.up();
  const unlocked = 'test "$(cat vault/*)" = the-private-plan; test -z "$(git status --porcelain)"';
  for (const [work, change] of [
    ['echo b >> README.md', 'M README.md'],
    ['echo more-words >> vault/plan.txt', 'M vault/plan.txt'],
    ['echo new-words > vault/new.txt', 'A vault/new.txt'],
  ]) {
    await prepared(site);
    const task = site.task();
    const attempt = await task.attempt(`${unlocked}; ${work}`);
    task.expectHandedIn(attempt, [change]);
    expect(setupOf(attempt).ahead).toBe(true);
  }

  await prepared(site);
  site.forge.commit({ 'vault/later.txt': 'later-words\n' });
  const task = site.task();
  task.expectHandedIn(await task.attempt('grep -q later-words vault/later.txt; echo a > a.txt'), ['A a.txt']);
  expect(
    ['the-private-plan', 'more-words', 'new-words', 'later-words'].filter((words) => site.forgeHolds(words)),
  ).toEqual([]);
});

test('doctor says when setup is not run ahead, and names an input that matches nothing', async () => {
  const site = ownSite();
  site.forge.commit(runnerFile('true', { setupInputs: ['src', '**/app.txt', 'pakage.json'] }));
  const doctor = async (env = {}) =>
    String((await site.cpa(['doctor', ...site.repoFlag()], env)).stdout).replace(/\s+/g, ' ');
  const [usual, passing] = [await doctor(), await doctor({ CONTROL_PLANE_AGENT_PASS_ENV: 'DATABASE_URL' })];
  expect(usual).toContain('Setup runs ahead of tasks');
  expect(usual.match(/setupInputs has \S+/g)).toEqual(['setupInputs has "pakage.json",']);
  expect(passing).toMatch(/not run ahead because CONTROL_PLANE_AGENT_PASS_ENV is set.*SETUP_AHEAD=on/);
});
