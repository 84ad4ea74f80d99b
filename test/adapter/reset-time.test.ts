import { expect, test } from 'vitest';
import { resetTimeIn } from '../../src/modules/adapter/reset-time.js';

const now = new Date('2027-01-04T12:00:20Z');

test.each([
  ["You've hit your session limit · resets 3pm (Europe/Paris)", '2027-01-04T14:00:00Z'],
  ['Spending cap reached resets 8:20am (America/New_York)', '2027-01-04T13:20:00Z'],
  ['Spending cap reached resets 8am (UTC)', '2027-01-05T08:00:00Z'],
  ['Spending cap reached resets 12pm (UTC)', '2027-01-04T12:00:00Z'],
  ['Weekly limit reached · resets Jan 9, 11am (Asia/Kolkata). Switch models', '2027-01-09T05:30:00Z'],
  ['You will regain access on 2027-02-01 at 00:00 UTC.', '2027-02-01T00:00:00Z'],
  ['Claude AI usage limit reached|1800000000', '2027-01-15T08:00:00Z'],
  ['Try again in 2 days 3 hours 5 minutes.', '2027-01-06T15:05:20Z'],
  ['Please try again in 1m30s.', '2027-01-04T12:01:50Z'],
])('%s', async (message, time) => {
  expect(await resetTimeIn(message, now)).toEqual(new Date(time));
});

test("a time with no zone is in this machine's", async () => {
  expect(await resetTimeIn('Upgrade, or try again at Jan 9th, 2027 3:05 PM.', now)).toEqual(
    new Date(2027, 0, 9, 15, 5),
  );
});

test.each([
  'Out of credits.',
  'Try again later.',
  'exceeded retry limit, last status: 429',
  'connection reset by peer',
])('%s names no time', async (message) => expect(await resetTimeIn(message, now)).toBeNull());
