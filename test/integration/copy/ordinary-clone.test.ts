import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ownSite, sharedSite } from '../../pitfalls/support/site.js';
import { until } from '../../pitfalls/support/task.js';
import { createForge, git } from '../../support/repositories.js';
import { onBranch, runnerFile } from './support.js';

const site = sharedSite(({ env }) =>
  Object.assign(env, {
    CONTROL_PLANE_AGENT_CHECKS: 'on',
    CONTROL_PLANE_AGENT_CONCURRENCY: '2',
    CONTROL_PLANE_AGENT_COMMITTER: 'Build Bot <bot@corp.example>',
    NPM_CONFIG_REGISTRY: 'https://packages.example/npm/',
    PIP_INDEX_URL: 'https://bot:made-up-word@packages.example/simple',
  }),
);

describe('a runner file that is mended on the base', () => {
  test.each([runnerFile('echo x > left; exit 3'), { '.agents/runner.yaml': 'version: 1\nsetpu: x\n' }])(
    'lets a task with no work start afresh: %j',
    async (bad) => {
      const { task, base, commit } = onBranch(site, bad);
      expect((await task.attempt('true')).run.failureReason).toMatch(/^(setup_failed|runner_config_invalid)/);
      const mended = commit(runnerFile('echo x > ready.log'));
      task.expectHandedIn(
        await task.attempt('test -e ready.log; git rev-parse HEAD > a.txt'),
        ['A a.txt'],
        base,
      );
      expect(task.published('a.txt')).toBe(mended);
    },
  );

  test("is read by a task with work from then on, and the agent's own never is", async () => {
    const { task, base, commit } = onBranch(site, runnerFile('test ! -e a.txt'));
    await task.attempt(`echo a > a.txt; echo 'version: 1' > .agents/runner.yaml; commit own; exit 1`);
    expect((await task.attempt('true')).run.failureReason).toBe('setup_failed');
    const mended = commit(runnerFile('echo x > ready.log', 'test -e a.txt'));
    await task.attempt('rm ready.log; exit 1');
    const attempt = await task.attempt('test -e ready.log');
    task.expectHandedIn(attempt, ['M .agents/runner.yaml', 'A a.txt'], base);
    expect(attempt.commit.checks).toMatchObject({ status: 'passed', revision: mended });
  });
});

test('registries are passed on, and one with a credential is named instead', async () => {
  const task = site.task();
  const attempt = await task.attempt('echo "$NPM_CONFIG_REGISTRY ${PIP_INDEX_URL-none}" > a.txt');
  expect(task.published('a.txt')).toBe('https://packages.example/npm/ none');
  for (const text of [attempt.report, site.daemon.log()]) {
    expect(text).toMatch(/PIP_INDEX_URL.*PASS_ENV/);
    expect(text).not.toContain('made-up-word');
  }
});

test('two runs at once each have ten ports, which setup, the agent and the prompt agree on', async () => {
  const first = onBranch(site, runnerFile('echo $CONTROL_PLANE_RUN_PORT > port.log'));
  const tasks = [first.task, site.task(undefined, { customFields: { baseBranch: first.base } })];
  const serve = `for (let at = 0; at < 10; at++) require('net').createServer().listen(+process.env.CONTROL_PLANE_RUN_PORT + at, '127.0.0.1').unref()`;
  for (const task of tasks)
    await task.start(
      `test -z "$PORT"; test $(cat port.log) = $CONTROL_PLANE_RUN_PORT; cp port.log port; ${process.execPath} -e "${serve}"; pause`,
    );
  for (const task of tasks) await task.paused();
  for (const task of tasks) task.resume();
  for (const task of tasks) task.expectHandedIn(await task.finished(), ['A port'], first.base);
  const [one, other] = tasks.map((task) => Number(task.published('port')));
  expect(Math.abs(one - other)).toBeGreaterThanOrEqual(10);
  expect(tasks[0].prompt).toContain(`ports ${one} to ${one + 9}`);
});

test('changes in a submodule count as its ignore setting says, and are never deleted', async () => {
  const library = createForge(site.folder, 'library');
  const withSetting = (ignore: string) =>
    onBranch(
      site,
      { '.gitmodules': `[submodule "lib"]\npath = lib\nurl = ../library.git\nignore = ${ignore}\n` },
      { lib: library.first },
    );
  const untracked = withSetting('untracked');
  untracked.task.expectHeld(
    await untracked.task.attempt('echo x >> lib/README.md; echo a > a.txt'),
    'submodule_modified',
  );
  untracked.task.expectHandedIn(
    await untracked.task.attempt('git -C lib checkout -q .; echo x > lib/built'),
    ['A a.txt'],
    untracked.base,
  );

  const { task, base } = withSetting('dirty');
  const attempt = await task.attempt('echo patched > lib/README.md; echo a > a.txt');
  task.expectHandedIn(attempt, ['A a.txt'], base);
  expect(attempt.report).toMatch(/\.gitmodules.*lib/);
  await until(() => site.daemon.log().match(new RegExp(`"${task.id}".*The copy is kept`)));
  expect(task.kept('lib/README.md')).toBe('patched');
});

test("a copy has the forge's tags and origin's refs as they are now, and cannot push", async () => {
  const { forge } = site;
  const many = Array.from({ length: 12_000 }, (_, at) => `${forge.first} refs/tags/build/${100_000 + at}\n`);
  appendFileSync(join(forge.path, 'packed-refs'), many.join(''));
  git(forge.checkout, 'checkout', '-q', '-f', 'main');
  forge.git('tag', '-a', '-m', 'One', 'v1.0', 'main');
  const task = site.task();
  await task.attempt(`
    test $(git tag | wc -l) = 12001; echo a > a.txt; commit own; git tag mine; git pack-refs --all
    if git push origin HEAD:main; then exit 9; fi
    { git describe --abbrev=0; git diff --name-only origin/main...HEAD; git rev-parse --abbrev-ref origin/HEAD; } > first.txt
    exit 1`);

  const moved = forge.commit({ 'new.txt': 'new\n' });
  forge.git('tag', '-a', '-m', 'Two', 'v2.0', 'main');
  forge.git('tag', '-d', 'v1.0');
  const attempt = await task.attempt(
    `{ git tag -l 'v*' mine; git describe origin/HEAD; git rev-parse origin/main; } > second.txt`,
  );
  task.expectHandedIn(attempt, ['A a.txt', 'A first.txt', 'A second.txt']);
  expect(task.published('first.txt')).toBe('v1.0\na.txt\norigin/main');
  expect(task.published('second.txt')).toBe(`mine\nv2.0\nv2.0\n${moved}`);
  expect(git(site.mirror, 'for-each-ref', `refs/saved/${task.id}`)).toBe('');
  await until(() => !existsSync(task.container));
});

test("the agent's git has the configured committer, so its commits keep their ids", async () => {
  const task = site.task();
  await task.attempt(`git config user.email > who; commit own; git rev-parse HEAD > ${site.scripts}/own`);
  expect(task.published('who')).toBe('bot@corp.example');
  expect(task.tip).toBe(readFileSync(join(site.scripts, 'own'), 'utf8').trim());
});

test("origin has the forge's address without its credentials, and neither fetches nor pushes", async () => {
  const own = ownSite();
  await own.overHttp();
  const address = own.repo!;
  own.repo = address.replace('://', '://bot:made-up-word@');
  const task = own.task();
  await task.exec(`
    { git remote get-url origin; git config remote.origin.url; } > address; commit own
    for command in 'push origin HEAD:refs/heads/other' fetch; do if git $command 2>> refusals; then exit 9; fi; done`);
  expect(task.published('address')).toBe(`${address}\n${address}`);
  expect(task.published('refusals').match(/Only the runner fetches and pushes/g)).toHaveLength(2);
  expect(own.forge.git('branch', '--list', 'other')).toBe('');
});

test('a script that points GIT_DIR at the shared git folder finds the files and their attributes', async () => {
  const { task } = onBranch(site, { '.gitattributes': 'README.md filter=crypt\n' });
  await task.attempt(`export GIT_DIR=$(git rev-parse --git-common-dir)
    git ls-files | git check-attr --stdin filter | grep crypt > found`);
  expect(task.published('found')).toBe('README.md: filter: crypt');
});
