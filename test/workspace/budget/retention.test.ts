import { mkdirSync, readdirSync, readFileSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { PoolRetention } from '../../../src/modules/workspace/budget/retention.js';
import { PoolAdmin } from '../../../src/modules/workspace/pool-admin.js';
import { createForge, git } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { openPool, repositoryAt, sh } from '../pool.js';

async function setUp(env: Record<string, string> = {}, { withForge = true } = {}) {
  const folder = scratch();
  const forge = createForge(folder, 'service', { 'a.txt': 'a\n' });
  const asItIs = { source: { kind: 'mirror' as const, path: forge.path, remote: null }, publish: false };
  const opened = await openPool(folder, repositoryAt(forge.path, withForge ? {} : asItIs), env);
  const files = () =>
    ['.tasks', '.locks'].flatMap((name) =>
      readdirSync(join(opened.root, name)).map((file) => `${name}/${file}`),
    );
  const sweep = () => opened.app.get(PoolRetention).sweep(new AbortController().signal);
  const age = () => files().forEach((file) => utimesSync(join(opened.root, file), 1, 1));
  const refs = () => git(opened.mirror, 'for-each-ref', '--format=%(refname)').split('\n');
  return { ...opened, folder, forge, files, sweep, age, refs };
}

it('forgets old tasks whose work is on the forge, and one that comes back goes on from there', async () => {
  const { attempt, files, sweep, age, refs, mirror, forge } = await setUp();
  await attempt('pushed', 'echo 1 > one');
  await attempt('blank', 'true');
  git(mirror, 'pack-refs', '--all');
  await sweep();
  expect(files()).toHaveLength(4);
  age();
  await sweep();
  expect([files(), refs().filter((ref) => ref.includes('/task/'))]).toEqual([[], []]);

  const before = forge.git('rev-parse', 'task/pushed');
  expect(await attempt('pushed', 'cp one two')).toMatchObject({ status: 'published' });
  expect(forge.git('rev-parse', 'task/pushed~')).toBe(before);
});

it('remembers no more than the newest hundred', async () => {
  const { attempt, root, mirror, files, sweep, refs } = await setUp();
  await attempt('first', 'echo 1 > one');
  const commit = git(mirror, 'rev-parse', 'task/first');
  const record = readFileSync(join(root, '.tasks/first.json'));
  utimesSync(join(root, '.tasks/first.json'), new Date(), Date.now() / 1000 - 60);
  for (let number = 0; number < 110; number++) {
    writeFileSync(join(root, `.tasks/T-${number}.json`), record);
    writeFileSync(join(root, `.locks/T-${number}.lock`), '');
    writeFileSync(join(mirror, `refs/heads/task/T-${number}`), `${commit}\n`);
  }
  await sweep();
  expect(files()).toHaveLength(200);
  expect(files()).not.toContain('.tasks/first.json');
  expect(refs().filter((ref) => ref.includes('/task/'))).toHaveLength(100);
});

it('keeps every task that has work which the forge lacks', async () => {
  const { attempt, abandon, acquire, app, mirror, files, sweep, age, refs } = await setUp();
  await abandon('dirty', 'echo 1 > one');
  await abandon('unpushed', 'echo 1 > one; git add one; git commit -qm one');
  await abandon('saved', 'echo 2 > two');
  for (const id of ['unpushed', 'saved']) await app.get(PoolAdmin).remove(id, false);
  await attempt('moved', 'echo 3 > three');
  git(mirror, 'update-ref', 'refs/heads/task/moved', 'task/unpushed');
  await acquire('running');
  const before = [files(), refs()];
  age();
  await sweep();
  expect([files(), refs()]).toEqual(before);
});

it('keeps a branch for as long as a person has it checked out', async () => {
  const { attempt, folder, mirror, sweep, age, refs } = await setUp();
  await attempt('read', 'echo 1 > one');
  const desk = join(folder, 'desk');
  git(mirror, 'worktree', 'add', '--quiet', desk, 'task/read');
  age();
  await sweep();
  expect(git(desk, 'show', 'HEAD:one')).toBe('1');
  git(desk, 'switch', '--quiet', '--detach');
  await sweep();
  expect(refs()).not.toContain('refs/heads/task/read');
});

it('keeps the branch in a mirror that has no forge', async () => {
  const { attempt, forge, sweep, age } = await setUp({}, { withForge: false });
  await attempt('local', 'echo 1 > one');
  age();
  await sweep();
  expect(forge.git('show', 'task/local:one')).toBe('1');
});

it('counts the mirrors in the disk budget', async () => {
  const { attempt, housekeeping, poolStatus, config, mirror } = await setUp({
    CONTROL_PLANE_AGENT_MAX_DISK: '2MB',
  });
  await attempt('small', 'true');
  expect(await poolStatus.hasRoom()).toBe(true);
  mkdirSync(join(mirror, 'lfs'));
  sh(mirror, 'head -c 3M /dev/urandom > lfs/large');
  await housekeeping.sweep();
  await expect.poll(() => poolStatus.hasRoom()).toBe(false);
  expect(poolStatus.readiness(config).diskBudget.cause).toMatch(/Its mirrors take 3[.\d]*MB/);
});
