import { join } from 'node:path';
import { expect, it, onTestFinished, vi } from 'vitest';
import { FileLock } from '../../../src/modules/process/linux/file-lock.js';
import { scratch } from '../../support/scratch.js';

it('has one holder at a time', async () => {
  const path = join(scratch(), 'lock');
  const lock = await FileLock.take(path);
  expect([await FileLock.take(path), FileLock.isHeld(path)]).toEqual([null, true]);
  lock!.release();
  await expect.poll(() => FileLock.isHeld(path)).toBe(false);
});

it('fails as lock_unusable, and not as held, where flock is missing', async () => {
  const folder = scratch();
  vi.stubEnv('PATH', folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(FileLock.take(join(folder, 'lock'))).rejects.toMatchObject({
    code: 'lock_unusable',
    message: expect.stringContaining('util-linux'),
  });
});

it('gives one who waited for a deleted lock a lock that excludes others', async () => {
  const path = join(scratch(), 'task.lock');
  const first = await FileLock.take(path);
  const waiting = FileLock.take(path, 60);
  first!.deleteFile();
  first!.release();
  const second = await waiting;
  expect(await FileLock.take(path)).toBeNull();
  second!.release();
});
