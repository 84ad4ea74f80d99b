import { CronTime } from 'cron';
import { messageOf } from '../../errors/errors.js';
import { unprocessable } from '../http/api-error.js';

const FIVE_FIELDS_OR_A_WORD = /^(\S+( \S+){4}|@(hourly|daily|weekly|monthly|yearly))$/;

export function checkedZone(timeZone: string): string {
  try {
    return new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone && timeZone;
  } catch {
    throw unprocessable('invalid_time_zone', `${timeZone} is not a time zone such as Europe/Berlin or UTC.`);
  }
}

/** The first time of the cron line after `now`. */
export function nextTime(cron: string, timeZone: string, now: string): string {
  try {
    if (!FIVE_FIELDS_OR_A_WORD.test(cron)) throw new Error('it needs minute, hour, day, month and weekday');
    return new CronTime(cron, timeZone).getNextDateFrom(new Date(now), timeZone).toJSDate().toISOString();
  } catch (error) {
    const cause = messageOf(error).replace(/^Something went wrong[^]*/, 'no such day comes');
    throw unprocessable('invalid_cron', `"${cron}" is not a cron line such as "0 9 * * 1-5": ${cause}`);
  }
}
