import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { PoolAdmin } from '../../src/modules/workspace/pool-admin.js';
import { createForge } from '../support/repositories.js';
import { scratch } from '../support/scratch.js';
import { openPool } from './pool.js';

it('removes no task folder that it does not know, nor work that no ref can hold unless forced', async () => {
  const folder = scratch();
  const { app, abandon } = await openPool(folder, createForge(folder).path);
  const admin = app.get(PoolAdmin);
  const { path } = await abandon('T-1', 'echo mine > ../notes.txt');
  const notes = join(path, '../notes.txt');

  for (const name of ['T-2', '../T-1'])
    await expect(admin.remove(name, true)).rejects.toMatchObject({ code: 'workspace_unknown' });
  await expect(admin.remove('T-1', false)).rejects.toMatchObject({
    code: 'workspace_has_work',
    message: expect.stringContaining('notes.txt'),
  });
  expect(existsSync(notes)).toBe(true);
  await admin.remove('T-1', true);
  expect(existsSync(notes)).toBe(false);
});
