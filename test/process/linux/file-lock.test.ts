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

it('fails as lock_unusable, and not as held, on a file system with no locks', async () => {
  vi.resetModules();
  vi.doMock('../../../src/modules/process/linux/libc.js', () => ({ libcCall: () => () => 'ENOLCK' }));
  onTestFinished(() => void vi.doUnmock('../../../src/modules/process/linux/libc.js'));
  const { FileLock } = await import('../../../src/modules/process/linux/file-lock.js');
  await expect(FileLock.take(join(scratch(), 'lock'))).rejects.toMatchObject({
    code: 'lock_unusable',
    message: expect.stringMatching(/ENOLCK.*file system with locks/),
  });
});

it('stops waiting when its time is up, or when it is told to', async () => {
  const path = join(scratch(), 'lock');
  const lock = await FileLock.take(path);
  expect(await FileLock.take(path, 0.05)).toBeNull();
  await expect(FileLock.take(path, 600, AbortSignal.timeout(50))).rejects.toMatchObject({
    name: 'TimeoutError',
  });
  lock!.release();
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
