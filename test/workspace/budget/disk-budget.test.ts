import { existsSync, mkdirSync, readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { cpa } from '../../support/cpa.js';
import { createForge, git } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { openPool, sh, TOKEN } from '../pool.js';

async function setUp(env: Record<string, string> = {}) {
  const folder = scratch();
  const forge = createForge(folder, 'service', { 'a.txt': 'a\n', '.gitignore': 'out/\n' });
  const opened = await openPool(folder, forge.path, env);
  return {
    folder,
    forge,
    ...opened,
    ids: () => readdirSync(opened.root).filter((name) => !name.startsWith('.')),
  };
}

const fill = (path: string, megabytes: number) =>
  `mkdir -p out; head -c ${megabytes}M /dev/urandom > ${path}`;

describe('the disk budget', () => {
  it('evicts by last use, and never work or a folder that is not its own', async () => {
    const { abandon, acquire, root, ids, mirror } = await setUp({ CONTROL_PLANE_AGENT_MAX_WORKSPACES: '4' });
    mkdirSync(join(root, 'notes/inside'), { recursive: true });
    await acquire('running');
    await abandon('dirty', 'echo 1 > one');
    await abandon('stray', 'echo 1 > ../plan.md');
    await abandon('again', 'true');
    await abandon('old', 'echo 1 > one; git add one; git commit -qm one');
    await abandon('again', 'true');
    utimesSync(join(root, 'again'), 1, 1);
    await abandon('new', 'true');
    expect(ids()).toEqual(['again', 'dirty', 'new', 'notes', 'running', 'stray']);
    expect(git(mirror, 'show', 'task/old:one')).toBe('1');
  });

  it('gives up spares, clean copies and ignored files before it refuses work', async () => {
    const { abandon, attempt, poolStatus, config, root, ids } = await setUp({
      CONTROL_PLANE_AGENT_MAX_DISK: '5MB',
    });
    await abandon('clean', fill('out/big', 3));
    await attempt('done', 'true');
    expect(poolStatus.metrics()).toMatchObject({ spares: 1, containers: 1 });
    await abandon('dirty', `${fill('out/big', 3)}; echo 1 > out/forced; git add -f out/forced`);
    expect(ids()).toEqual(['dirty']);
    expect(existsSync(join(root, 'dirty/service/out/big'))).toBe(true);

    await abandon('more', fill('work', 3));
    expect(readdirSync(join(root, 'dirty/service/out'))).toEqual(['forced']);
    expect(await poolStatus.hasRoom()).toBe(true);

    await abandon('most', fill('work', 3));
    expect(await poolStatus.hasRoom()).toBe(false);
    expect(poolStatus.readiness(config).diskBudget).toMatchObject({
      ready: false,
      cause: expect.stringContaining('MAX_DISK'),
      details: { copies: 3 },
    });
    sh(root, 'rm -rf most');
    expect(await poolStatus.hasRoom()).toBe(true);
  });

  it('notices at its next sweep that a person has deleted a large file', async () => {
    const { abandon, poolStatus, housekeeping, root } = await setUp({ CONTROL_PLANE_AGENT_MAX_DISK: '2MB' });
    await abandon('large', `${fill('work', 3)}; echo 1 > small`);
    expect(await poolStatus.hasRoom()).toBe(false);
    sh(root, 'rm large/service/work');
    await housekeeping.sweep();
    expect(await poolStatus.hasRoom()).toBe(true);
  });

  it('refuses work below the free-space floor, and keeps what is dirty', async () => {
    const { abandon, poolStatus, config, ids } = await setUp({ CONTROL_PLANE_AGENT_MIN_FREE_DISK: '900TB' });
    await abandon('dirty', 'echo 1 > one');
    await abandon('clean', 'true');
    expect(await poolStatus.hasRoom()).toBe(false);
    expect(poolStatus.readiness(config).diskBudget.cause).toContain('below the floor');
    expect(ids()).toEqual(['dirty']);
  });

  it('sweeps away what a dead process left half made', async () => {
    const { root, housekeeping } = await setUp();
    for (const left of ['.scratch/dead/1/tree', '.state/gone/task'])
      mkdirSync(join(root, left), { recursive: true });
    await housekeeping.sweep();
    expect(['.scratch/dead', '.state/gone'].filter((left) => existsSync(join(root, left)))).toEqual([]);
  });
});

describe('cpa workspace', () => {
  it('lists each task folder with why it is kept', async () => {
    const { folder, abandon, attempt, acquire } = await setUp();
    await abandon('clean', fill('out/big', 1));
    await abandon('dirty', 'echo 1 > one');
    await attempt('held', `echo ${TOKEN} > key`);
    await acquire('busy');
    const { containers } = JSON.parse((await cpa(folder, ['workspace', 'list', '--json'])).stdout);
    expect(containers).toMatchObject([
      { publicId: 'busy', state: 'running' },
      { publicId: 'held', state: 'held', reasons: ['secret_detected', 'uncommitted changes in service'] },
      { publicId: 'dirty', state: 'kept' },
      { publicId: 'clean', state: 'idle', reasons: [] },
    ]);
    expect(containers[3].bytes).toBeGreaterThan(1 << 20);
    expect((await cpa(folder, ['workspace', 'list'])).stdout).toMatch(
      /^dirty .* kept +uncommitted changes in service$/m,
    );
    expect((await cpa(folder, ['workspace', 'remove', 'busy'])).stderr).toContain('Another process');
  });

  it('saves work to a ref before it removes, and asks for --force when it cannot', async () => {
    const { folder, abandon, ids, mirror } = await setUp();
    await abandon('dirty', 'echo 1 > one; git add one; git commit -qm one; echo 2 > two');
    await abandon('odd', 'echo 1 > ../plan.md');
    const { savedRefs } = JSON.parse((await cpa(folder, ['workspace', 'remove', 'dirty', '--json'])).stdout);
    expect(git(mirror, 'show', `${savedRefs[0]}:two`)).toBe('2');
    expect(git(mirror, 'rev-parse', `${savedRefs[0]}^`)).toBe(git(mirror, 'rev-parse', 'task/dirty'));

    expect(await cpa(folder, ['workspace', 'remove', 'odd'])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('plan.md'),
    });
    expect(await cpa(folder, ['workspace', 'remove', '../odd'])).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('no task folder'),
    });
    expect(ids()).toEqual(['odd']);
    expect((await cpa(folder, ['workspace', 'remove', 'odd', '--force'])).exitCode).toBe(0);
    expect(ids()).toEqual([]);
  });
});
