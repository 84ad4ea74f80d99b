import { afterEach, beforeEach, expect, it, vi } from 'vitest';
import { CallDeadline } from '../../src/modules/skills/call-deadline.js';

beforeEach(() => void vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] }));
afterEach(() => void vi.useRealTimers());

it('does not count the time of work that has its own limit', async () => {
  const deadline = new CallDeadline(300);
  vi.advanceTimersByTime(200_000);
  await deadline.apart(async () => void vi.advanceTimersByTime(3_600_000));
  vi.advanceTimersByTime(99_000);
  expect(deadline.signal.aborted).toBe(false);
  vi.advanceTimersByTime(1000);
  expect(deadline.signal.reason).toMatchObject({ code: 'timeout', retryable: true });
});

it('lets an interrupted call go on, but not into such work', async () => {
  const deadline = new CallDeadline(300);
  deadline.interrupt();
  expect(deadline.signal.aborted).toBe(false);
  await expect(deadline.apart(async () => 'checked')).rejects.toMatchObject({ code: 'interrupted' });
});
