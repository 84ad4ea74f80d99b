import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { createForge, git } from '../../support/repositories.js';
import { scratch } from '../../support/scratch.js';
import { openPool, SEEDS, seeded, sh } from '../pool.js';
import { BEHAVIOURS, FILES, FOLDERS, LIST_ATTRIBUTES, MARK_FOLDERS, PATHS, view } from '../recycling.js';

describe('a recycled tree', () => {
  it.each(SEEDS)('equals a fresh checkout after random agents and base moves, seed %i', async (seed) => {
    const pick = seeded(seed);
    const [folder, outside] = [scratch(), scratch()];
    const forge = createForge(folder, 'service', FILES);
    sh(forge.checkout, 'ln -s a.txt link');
    forge.commit({}, { vendor: forge.first });
    const recycling = await openPool(folder, forge.path);
    const fresh = await openPool(scratch(), forge.path, { CONTROL_PLANE_AGENT_SPARES: 'off' });
    const moves = [
      (round: number) => forge.commit({ [pick(['a.txt', 'src/b.txt', `more/${round}/x`])]: `${round}\n` }),
      (round: number) =>
        forge.commit({
          'run.bat': `${round}\n`,
          '.gitattributes': pick(['', FILES['.gitattributes'], FILES['.gitattributes']]),
        }),
      () => (
        sh(
          forge.checkout,
          'chmod +x lib/b.txt; if test -d swap; then rm -r swap; echo 1 > swap; else rm -f swap; mkdir swap; echo 1 > swap/x; fi',
        ),
        forge.commit({})
      ),
      () => undefined,
    ];

    const scripts: string[] = [];
    for (let round = 0; round < 14; round++) {
      pick(moves)(round);
      const [used, made] = await Promise.all([recycling.acquire(`T-${round}`), fresh.acquire(`T-${round}`)]);
      expect(view(used.path), scripts.at(-1)).toBe(view(made.path));
      await fresh.release(made, 'succeeded');

      const steps = Array.from(
        { length: 4 },
        () => `F=${pick(PATHS)} D=${pick(FOLDERS)}; (${pick(BEHAVIOURS)}) || true`,
      );
      scripts.push(steps.join('\n'));
      sh(used.path, `OUT=${outside}\n${scripts.at(-1)}`);
      pick(moves)(round + 100);
      const committed = await recycling.publisher.commit(used, { title: 'Work' }).then(
        () => true,
        (error) => (error.constructor.name === 'Hold' ? false : Promise.reject(error)),
      );
      await recycling.release(used, committed ? 'succeeded' : 'kept');
    }
    expect(recycling.poolStatus.metrics().spareHits).toBeGreaterThan(3);
    expect(fresh.poolStatus.metrics().spareHits).toBe(0);
  });

  it('has none of the extended attributes and ACLs that an agent gave its folders', async () => {
    const folder = scratch();
    const { attempt, poolStatus } = await openPool(folder, createForge(folder, 'service', FILES).path);
    const marked = await attempt('T-1', `${MARK_FOLDERS}; echo more >> src/b.txt; ${LIST_ATTRIBUTES}`);
    expect(marked.output).toContain('./src/deep system.posix_acl_default');
    expect((await attempt('T-2', LIST_ATTRIBUTES)).output).toBe('');
    expect(poolStatus.metrics().spareHits).toBe(1);
  });

  it('keeps the ignored folders that are named, and only while they are ignored', async () => {
    const folder = scratch();
    const forge = createForge(folder, 'service', FILES);
    const { attempt } = await openPool(folder, forge.path, {
      CONTROL_PLANE_AGENT_KEEP_PATHS: 'node_modules,cache',
    });
    await attempt(
      'T-1',
      'for d in node_modules src/node_modules out cache; do mkdir $d; echo 1 > $d/x; done',
    );
    expect(await attempt('T-2', 'git status --short --ignored')).toMatchObject({
      output: '!! node_modules/\n!! src/node_modules/',
      leftOut: [],
    });
    forge.commit({ '.gitignore': '/node_modules/\n' });
    expect((await attempt('T-3', 'git status --short --ignored')).output).toBe('!! node_modules/');
  });

  it('serves the next process, unless it has been touched meanwhile', async () => {
    const folder = scratch();
    const forge = createForge(folder, 'service', FILES);
    const hits = async (id: string) => {
      const { attempt, poolStatus, close } = await openPool(folder, forge.path);
      expect((await attempt(id, 'true')).status).toBe('no_changes');
      await close();
      return poolStatus.metrics().spareHits;
    };
    const spare = () => sh(folder, 'echo $PWD/data/worktrees/.spares/*/*/tree');
    expect([await hits('T-1'), await hits('T-2')]).toEqual([0, 1]);
    rmSync(join(spare(), 'a.txt'));
    expect(await hits('T-3')).toBe(0);
    writeFileSync(join(spare(), '../index'), '');
    expect(await hits('T-4')).toBe(0);
  });

  it('is made ahead of the first task, at the newest base', async () => {
    const folder = scratch();
    const forge = createForge(folder, 'service', FILES);
    const { attempt, poolStatus, housekeeping } = await openPool(folder, forge.path);
    await housekeeping.warm();
    forge.commit({ 'a.txt': 'newer\n' });
    await housekeeping.warm();
    expect(sh(folder, 'cat data/worktrees/.spares/*/*/tree/a.txt')).toBe('newer');
    expect((await attempt('T-1', 'git rev-parse HEAD')).output).toBe(git(forge.path, 'rev-parse', 'main'));
    expect(poolStatus.metrics()).toMatchObject({ spareHits: 1, spareMisses: 0, spares: 1 });
  });
});
