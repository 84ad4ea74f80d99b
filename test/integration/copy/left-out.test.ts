import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ownSite, sharedSite } from '../../pitfalls/support/site.js';
import { until } from '../../pitfalls/support/task.js';
import { writeFiles } from '../../support/repositories.js';
import { onBranch, runnerFile } from './support.js';

const site = sharedSite(({ env }) => {
  writeFiles(env.HOME!, { '.config/git/ignore': '*.swp\n' });
  env.CONTROL_PLANE_AGENT_CHECKS = 'on';
});

describe('what setup leaves', () => {
  test('stays out and keeps no container, and the report names only the tracked files', async () => {
    const setup = `echo x > made.txt; echo x >> README.md; rm src/lib.txt; echo x > setup.log; ln -s made.txt link
      git init -q tools; echo x > tools/x; mkdir ../cache; echo x > ../cache/x`;
    const { task, base } = onBranch(site, runnerFile(setup, 'echo y >> made.txt; echo y > check.log'));
    const attempt = await task.attempt('echo a > a.txt; touch made.txt; echo a > own.log');
    task.expectHandedIn(attempt, ['A a.txt'], base);
    for (const name of ['README.md', 'src/lib.txt', 'own.log']) expect(attempt.report).toContain(name);
    expect(attempt.report).not.toMatch(/setup\.log|check\.log|cache/);
    await until(() => !existsSync(task.container));
  });

  test('goes in where the agent edits or stages it', async () => {
    const { task, base } = onBranch(
      site,
      runnerFile('for name in edited staged alone; do echo x > $name; done; echo x >> README.md'),
    );
    const attempt = await task.attempt('echo y >> edited; git add staged README.md');
    task.expectHandedIn(attempt, ['M README.md', 'A edited', 'A staged'], base);
  });

  test("is never mistaken for an earlier attempt's edits, nor they for it", async () => {
    const { task, base } = onBranch(
      site,
      runnerFile('date +%N > stamp; echo by-setup > src/lib.txt; echo by-setup > local.txt'),
    );
    await task.attempt('echo a > a.txt; echo mine > src/lib.txt; echo mine > local.txt; exit 1');
    const changes = ['A a.txt', 'A local.txt', 'M src/lib.txt'];
    task.expectHandedIn(await task.attempt('true'), changes, base);
    await task.sendBack('echo b >> a.txt');
    task.expectHandedIn(await task.finished(), changes, base);
    expect([task.published('src/lib.txt'), task.published('local.txt')]).toEqual(['mine', 'mine']);
  });

  test("goes in where it follows from the task's changes", async () => {
    const { task, base } = onBranch(site, {
      ...runnerFile(
        'sort -r names > sorted; { echo v2; cat package.json; } > package-lock.json; date +%N >> README.md',
      ),
      names: 'a\n',
      sorted: 'a\n',
      'package.json': '{}\n',
      'package-lock.json': '{}\n',
    });
    task.expectHandedIn(await task.attempt('echo b >> names'), ['M names'], base);
    await task.sendBack('echo "[]" > package.json');
    task.expectHandedIn(await task.finished(), ['M names', 'M package.json', 'M sorted'], base);
    await task.sendBack('true');
    task.expectHandedIn(
      await task.finished(),
      ['M names', 'M package-lock.json', 'M package.json', 'M sorted'],
      base,
    );
  });

  test('stays out when the daemon is killed during setup', async () => {
    const own = ownSite();
    const [begun, again] = [join(own.scripts, 'begun'), join(own.scripts, 'again')];
    own.forge.commit(runnerFile(`test -e ${again} || { echo x > half-made; : > ${begun}; sleep 60; }`));
    await own.up();
    const task = own.task();
    await task.start('echo a > a.txt');
    await until(() => existsSync(begun));
    await own.daemon.stop('SIGKILL');
    writeFiles(own.scripts, { again: '' });
    await own.up();
    await task.finished();
    task.expectHandedIn(await task.finished(), ['A a.txt']);
  });
});

test("info/exclude and the operator's ignore file hold, for the agent's git too", async () => {
  const task = site.task();
  const attempt = await task.attempt(`
    echo a > a.txt; echo x > early.swp; commit own
    echo notes.md > "$(git rev-parse --git-path info/exclude)"; echo x > notes.md; echo x > forced.swp; git add -f forced.swp`);
  task.expectHandedIn(attempt, ['A a.txt', 'A forced.swp']);
  expect(attempt.report).toMatch(/early\.swp.*notes\.md/);
});

test('new folders of installed packages are left out and named, unless staged or tracked', async () => {
  const { task, base } = onBranch(site, { 'fixture/node_modules/old.js': '' });
  const attempt = await task.attempt(`
    mkdir -p web/node_modules/a web/node_modules/b py/lib; git init -q web/node_modules/c; echo x > web/node_modules/c/x
    for name in web/node_modules/a/x web/node_modules/b/patched py/pyvenv.cfg py/lib/x web/app.js fixture/node_modules/new.js; do echo x > $name; done
    git add web/node_modules/b`);
  task.expectHandedIn(
    attempt,
    ['A fixture/node_modules/new.js', 'A web/app.js', 'A web/node_modules/b/patched'],
    base,
  );
  expect(attempt.report).toContain('py/, web/node_modules/');
});

test("a folder that has been given a file's mode is regained", async () => {
  const own = ownSite();
  const asUser = process.getuid!() === 0 ? ['setpriv', '--bounding-set=-dac_override,-dac_read_search'] : [];
  await own.up({ CONTROL_PLANE_AGENT_SANDBOX: 'off' }, asUser);
  const task = own.task();
  const attempt = await task.attempt(
    'mkdir -p new/deep; echo a | tee new/a new/deep/b src/c src/lib.txt; chmod 644 new/deep new src',
  );
  task.expectHandedIn(attempt, ['A new/a', 'A new/deep/b', 'A src/c', 'M src/lib.txt']);
});
