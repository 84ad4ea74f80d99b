import { expect, it } from 'vitest';
import { nextTime } from '../../../src/modules/server/schedules/cron-times.js';

function timesFrom(cron: string, zone: string, now: string, count: number) {
  return Array.from({ length: count }, () => (now = nextTime(cron, zone, now))).map((time) =>
    time.slice(5, 16),
  );
}

it('fires once a day across both changes of the clocks', () => {
  expect(timesFrom('30 2 * * *', 'Europe/Berlin', '2027-03-27T00:00:00Z', 3)).toEqual([
    '03-27T01:30',
    expect.stringMatching(/^03-28T01:[03]0$/),
    '03-29T00:30',
  ]);
  expect(timesFrom('30 2 * * *', 'Europe/Berlin', '2027-10-30T00:00:00Z', 3)).toEqual([
    '10-30T00:30',
    '10-31T00:30',
    '11-01T01:30',
  ]);
  expect(nextTime('30 2 * * *', 'Europe/Berlin', '2027-10-31T00:30:04.200Z')).toBe(
    '2027-11-01T01:30:00.000Z',
  );
});

it('reads weekdays and words as cron does', () => {
  expect(timesFrom('0 9 * * mon-fri', 'UTC', '2027-01-08T09:00:00Z', 1)).toEqual(['01-11T09:00']);
  expect(timesFrom('0 0 15 * 7', 'UTC', '2027-01-09T00:00:00Z', 2)).toEqual(['01-10T00:00', '01-15T00:00']);
  expect(timesFrom('@monthly', 'UTC', '2027-01-09T00:00:00Z', 1)).toEqual(['02-01T00:00']);
});
