import { expect, it } from 'vitest';
import { startTime } from '../../../src/modules/cli/task/start-time.js';

it('reads ISO times and plain words, in the local zone unless they have an offset', async () => {
  expect(await startTime('2030-01-31T09:00+02:00')).toBe('2030-01-31T07:00:00.000Z');
  expect(await startTime(' 2030-01-31 ')).toBe(new Date(2030, 0, 31).toISOString());
  expect(await startTime('2030-01-31 09:30')).toBe(new Date(2030, 0, 31, 9, 30).toISOString());
  expect(new Date(await startTime('tomorrow 9am')).getHours()).toBe(9);
  expect(Date.parse(await startTime('in 2 hours'))).toBeGreaterThan(Date.now());
});

it.each(['', 'soon', '2030-02-30', '2030-13-01', '2030-01-01T25:00', 'not before friday'])(
  'refuses %j',
  (text) => expect(startTime(text)).rejects.toThrow('--start-at must be'),
);
