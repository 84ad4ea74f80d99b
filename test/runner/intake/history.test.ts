import { expect, test } from 'vitest';
import { readHistory } from '../../../src/modules/runner/intake/history.js';

const failed = (failureReason: string, output: object | null = null) => ({
  status: 'failed',
  failureReason,
  output,
});
const succeeded = (output: object = {}) => ({ status: 'succeeded', failureReason: null, output });
const cancelled = (failureReason: string) => ({ status: 'cancelled', failureReason, output: null });
const pushOwed = { commit: 'abc', since: '2027-01-01T00:00:00Z' };
const crash = failed('executor_failed: exit 1');

/** Takes the runs oldest first. */
const historyOf = (...runs: object[]) =>
  readHistory(runs.map((run, index) => ({ ...run, attempt: index + 1 })).reverse() as any);

test('a new task has nothing to wait for', () => {
  expect(historyOf()).toMatchObject({ failures: 0, pause: 0, owed: null });
});

test('the pause doubles with each failure, up to a limit', () => {
  const pauses = [1, 2, 3, 20].map(
    (count) => historyOf(...Array(count).fill(failed('workspace_busy'))).pause,
  );
  expect(pauses).toEqual([1, 2, 4, 60]);
});

test.each([
  'restart_recovery',
  'superseded',
  'lease_lost',
  'ownership_lost',
  'workspace_busy',
  'disk_full: no space',
  'executor_quota: try later',
  'executor_credentials: 401',
])('%s neither counts nor ends a streak', (reason) => {
  expect(historyOf(crash, failed(reason), crash, failed(reason)).failures).toBe(2);
});

test.each([failed('restart_recovery'), failed('superseded'), cancelled('drained')])(
  'an interrupted task is taken again at once: $failureReason',
  (run) => expect(historyOf(crash, run).pause).toBe(0),
);

test.each([succeeded(), failed('setup_failed', { blocked: true }), cancelled('cancel_requested')])(
  'a streak starts anew after $status',
  (run) => expect(historyOf(crash, crash, run, crash).failures).toBe(1),
);

test("failures of another runner's making count too", () => {
  expect(historyOf(failed('ClaudeCodeError: boom'), failed('no_progress')).failures).toBe(2);
});

test('a push stays owed across interruptions, until the task is handed in or goes to a person', () => {
  expect(historyOf(succeeded({ pushOwed }), failed('restart_recovery'))).toMatchObject({
    owed: pushOwed,
    lastHandIn: 0,
  });
  expect(historyOf(succeeded({ pushOwed }), succeeded())).toMatchObject({ owed: null, lastHandIn: 2 });
  expect(historyOf(succeeded({ pushOwed }), succeeded({ pushOwed, blocked: true })).owed).toBeNull();
});
