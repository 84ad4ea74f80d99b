import { describe, expect, it } from 'vitest';
import { createForge, git } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';
import { openPool, sh, TOKEN } from '../workspace/pool.js';

async function setUp() {
  const folder = scratch();
  const forge = createForge(folder, 'service', { '.gitattributes': '*.bin filter=lfs -text\n' });
  git(forge.checkout, 'lfs', 'install', '--local');
  forge.commit({ 'model.bin': 'never fetched\n' });
  forge.commit({ 'model.bin': 'first\n' });
  const contentOf = (id: string, file: string) =>
    sh(forge.checkout, `git fetch -q; git checkout -q origin/task/${id}; cat ${file}; git checkout -q main`);
  return { forge, contentOf, ...(await openPool(folder, forge.path)) };
}

describe('a repository with LFS', () => {
  it("has real content in fresh and recycled copies, and uploads the daemon's and the agent's objects", async () => {
    const { forge, attempt, contentOf, poolStatus } = await setUp();
    const done = await attempt(
      'T-1',
      'cat model.bin; echo own > own.bin; git add own.bin; git commit -qm own; echo own2 > own.bin; echo new > model.bin',
    );
    expect(done).toMatchObject({ status: 'published', output: 'first' });
    expect(forge.git('show', 'task/T-1:model.bin')).toContain('oid sha256:');
    expect([contentOf('T-1', 'model.bin'), contentOf('T-1~1', 'own.bin')]).toEqual(['new', 'own']);

    expect((await attempt('T-2', 'cat model.bin')).output).toBe('first');
    forge.commit({ 'model.bin': 'second\n' });
    expect(
      await attempt('T-3', 'git status --short; rm model.bin; git checkout -q .; cat model.bin'),
    ).toMatchObject({ output: 'second', status: 'no_changes' });
    expect(poolStatus.metrics().spareHits).toBe(2);
  });

  it('keeps a held secret out of the mirror', async () => {
    const { attempt, mirror, contentOf } = await setUp();
    expect((await attempt('T-1', `echo ${TOKEN} > key.bin; git add -A; git commit -qm key`)).hold).toBe(
      'secret_detected',
    );
    expect((await attempt('T-1', 'echo mended > key.bin')).status).toBe('published');
    expect(contentOf('T-1', 'key.bin')).toBe('mended');
    expect(sh(mirror, 'cat lfs/objects/*/*/*')).not.toContain(TOKEN);
  });
});
