import { expect, it } from 'vitest';
import { createForge } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';
import { openPool, sh } from './pool.js';

it('fails as checks_restore_failed when a check removes the copy', async () => {
  const folder = scratch();
  const { acquire, release, marks } = await openPool(folder, createForge(folder).path);
  const workspace = await acquire('T-1');
  await expect(
    marks.around(workspace, async () => sh(workspace.path, 'rm -r ../service')),
  ).rejects.toMatchObject({
    code: 'checks_restore_failed',
    cause: { code: 'copy_damaged' },
  });
  await release(workspace, 'kept');
});
