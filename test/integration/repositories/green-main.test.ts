import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { startDaemon } from '../../support/cpa.js';
import { createForge, git } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { operator, run, SCRIPT } from './support.js';

const runnerFile = (checks: Record<string, string>, setup = 'touch .ready') => ({
  '.agents/runner.yaml': stringify({
    version: 1,
    setup,
    checks: Object.entries(checks).map(([name, line]) => ({ name, run: line })),
  }),
});

async function start(files: (folder: string) => Record<string, string>) {
  const folder = scratch();
  const prompts = join(folder, 'prompts');
  mkdirSync(prompts);
  const forge = createForge(folder, 'app', { '.gitignore': '.ready\n', ...files(folder) });
  const up = () =>
    startDaemon(folder, ['up', '--repo', forge.path, '--adapter', 'command'], {
      CONTROL_PLANE_COMMAND: SCRIPT(prompts),
    });
  const commands = operator(folder);
  return {
    ...commands,
    folder,
    forge,
    daemon: await up(),
    prompts: () => readdirSync(prompts).map((name) => readFileSync(join(prompts, name), 'utf8')),
    async handIn(id: string, line: string) {
      await commands.task('add', id, '--id', id, '-d', run(line));
      await commands.settled(id);
    },
    async merge(id: string) {
      await commands.task('approve', id);
      return commands.settled(id);
    },
    push(changes: Record<string, string | null>, pins?: Record<string, string>) {
      git(forge.checkout, 'pull', '-q', 'origin', 'main');
      return forge.commit(changes, pins);
    },
    files: () => forge.git('ls-tree', '--name-only', 'main').split('\n'),
  };
}

it('sends back the second of two tasks that break main together, with the output', async () => {
  const apart = 'test -f .ready && if [ -f a ] && [ -f b ]; then echo "a and b" "clash"; exit 3; fi';
  const { folder, forge, handIn, merge, task, settled, prompts, files } = await start(() =>
    runnerFile({ apart }),
  );
  await handIn('A', 'touch a');
  // The branch's own runner file has no say.
  await handIn('B', 'touch b; echo "version: 1" > .agents/runner.yaml');

  expect(await merge('A')).not.toContain('Merge checks');
  await task('approve', 'B');
  await expect
    .poll(() => prompts().join(), { timeout: 60_000 })
    .toMatch(/### apart: exit code 3[^]*a and b clash/);
  expect(files()).not.toContain('b');
  await settled('B');
  // That failure was of the work before this attempt.
  expect(await task('show', 'B')).not.toMatch(/Merge checks|on the merged result\n/);

  await task('reject', 'B', '-m', run('git merge -q main; git mv b c'));
  await settled('B');
  expect(await merge('B')).toMatch(/State +done/);
  expect(files()).toEqual(expect.arrayContaining(['a', 'c']));
  expect(forge.git('branch', '--list', '*merge-checks*')).toBe('');
  expect(readdirSync(join(folder, 'data/worktrees'), { recursive: true }).join()).not.toMatch(
    /(^|,|\.tasks\/)merge-checks/,
  );
});

it('merges in spite of a check that fails on the base alone, or was failing when approved', async () => {
  const checks = { base: '! test -f bad-base', own: '! test -f bad-own', good: 'true' };
  const { handIn, merge, push, files, task, settled } = await start(() => runnerFile(checks));
  await handIn('A', 'touch bad-own');
  await handIn('B', 'touch b');
  push({ 'bad-base': '' });
  const shown = await merge('A');
  expect(shown).toMatch(/State +done/);
  expect(shown).toContain(
    'base failed (also on the base alone), own failed (also when approved), good passed',
  );

  push(runnerFile(checks, 'echo no network; exit 1'));
  expect(await merge('B')).toMatch(/State +blocked[^]*setup fails on main alone.*no network/);
  push(runnerFile({ good: 'true' }));
  await task('retry', 'B');
  expect(await settled('B')).toMatch(/Merge checks +passed/);
  expect(files()).toContain('b');
});

it('checks again when the target moves during the checks, and pushes what it checked', async () => {
  const hold = (folder: string) =>
    `git rev-parse HEAD >> ${folder}/checked; while [ -f ${folder}/hold ]; do touch ${folder}/held; sleep 0.1; done`;
  const { folder, forge, daemon, handIn, task, settled, push } = await start((at) =>
    runnerFile({ slow: hold(at) }),
  );
  const held = async () => {
    await expect.poll(() => existsSync(join(folder, 'held')), { timeout: 60_000 }).toBe(true);
  };
  const checked = () => readFileSync(join(folder, 'checked'), 'utf8').trim().split('\n');
  for (const id of ['A', 'B', 'C']) await handIn(id, `touch ${id}`);
  push({ one: '' });
  writeFileSync(join(folder, 'hold'), '');
  await task('approve', 'A');
  await held();
  await task('approve', 'B');
  expect(await task('show', 'B')).toContain('queued behind A');
  const moved = push({ two: '' });
  rmSync(join(folder, 'hold'));
  await settled('B');

  const [stale, ...landed] = checked().slice(3);
  expect(forge.git('rev-list', '--first-parent', '--reverse', `${moved}..main`).split('\n')).toEqual(landed);
  expect([landed.length, landed.includes(stale)]).toEqual([2, false]);

  // A runner that must stop gives the merge back, and does not wait for the checks.
  rmSync(join(folder, 'held'));
  writeFileSync(join(folder, 'hold'), '');
  await task('approve', 'C');
  await held();
  void daemon.stop();
  await expect.poll(daemon.log).toContain('A second signal');
  expect(await daemon.stop()).toMatchObject({ stderr: expect.stringContaining('"code":"interrupted"') });
  expect(forge.git('rev-parse', 'main')).toBe(landed[1]);
});

it('ends the checks of a task that is cancelled, and goes on to the next merge', async () => {
  const hold = (folder: string) => `while [ -f A ] && [ -f one ]; do touch ${folder}/held; sleep 0.1; done`;
  const { folder, handIn, task, settled, push, files } = await start((at) => runnerFile({ slow: hold(at) }));
  for (const id of ['A', 'B']) await handIn(id, `touch ${id}`);
  push({ one: '' });
  await task('approve', 'A');
  await expect.poll(() => existsSync(join(folder, 'held')), { timeout: 60_000 }).toBe(true);
  await task('approve', 'B');
  await task('cancel', 'A');
  expect(await settled('B')).toMatch(/State +done/);
  expect(await task('show', 'A')).toMatch(/State +cancelled/);
  expect(files().filter((name) => /^[AB]$/.test(name))).toEqual(['B']);
});

it('checks the merged result with the submodule that it pins', async () => {
  const { folder, handIn, merge, push, forge } = await start(() => runnerFile({ first: 'true' }));
  await handIn('A', 'touch a');
  const library = createForge(folder, 'library', { pinned: 'yes\n' });
  library.commit({ pinned: 'no\n' });
  const gitmodules = '[submodule "library"]\n\tpath = library\n\turl = ../library.git\n';
  push(
    { '.gitmodules': gitmodules, ...runnerFile({ pin: 'grep yes library/pinned' }) },
    { library: library.first },
  );
  expect(await merge('A')).toMatch(/Merge checks +passed/);
  expect(forge.git('ls-tree', '--name-only', 'main', 'a')).toBe('a');
});
