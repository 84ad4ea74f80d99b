import { expect, it, onTestFinished, vi } from 'vitest';
import { WarmShells } from '../../src/modules/git/warm-shells.js';

const spawned = vi.hoisted(() => vi.fn());
vi.mock('node:child_process', async (original) => {
  const real = await original<typeof import('node:child_process')>();
  return { ...real, spawn: spawned.mockImplementation(real.spawn) };
});

function afterOneUnreusableShell() {
  vi.useFakeTimers();
  spawned.mockClear();
  const shells = new WarmShells();
  shells.enabled = true;
  onTestFinished(() => (shells.close(), void vi.useRealTimers()));
  shells.release(shells.take(), false);
  return shells;
}

it('replaces a shell that cannot be reused before the next command needs one', () => {
  const shells = afterOneUnreusableShell();
  expect(spawned).toHaveBeenCalledTimes(1);
  vi.runAllTimers();
  expect(spawned).toHaveBeenCalledTimes(2);
  shells.release(shells.take(), true);
  vi.runAllTimers();
  expect(spawned).toHaveBeenCalledTimes(2);
});

it('starts no shell once it is closed', () => {
  afterOneUnreusableShell().close();
  vi.runAllTimers();
  expect(spawned).toHaveBeenCalledTimes(1);
});
