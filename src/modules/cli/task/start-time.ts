import { SettingsError } from '../../errors/errors.js';

const ISO = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::[\d.]+)?(?:Z|[+-]\d\d:?\d\d)?))?$/;

async function inWords(text: string): Promise<Date | undefined> {
  const [found] = (await import('chrono-node/en')).parse(text, new Date(), { forwardDate: true });
  return found?.text === text && !found.end ? found.date() : undefined;
}

/** An ISO 8601 time, or words such as "tomorrow 9am". Without an offset it is in this machine's zone. */
export async function startTime(given: string): Promise<string> {
  const text = given.trim();
  const [, day, time = '00:00'] = ISO.exec(text) ?? [];
  const date = day ? new Date(`${day}T${time}`) : await inWords(text);
  // Date takes the 30th of February for a day in March.
  if (date && !Number.isNaN(date.getTime()) && (!day || new Date(day).toISOString().startsWith(day)))
    return date.toISOString();
  throw new SettingsError(
    '--start-at must be a time such as 2027-01-31T09:00, "tomorrow 9am" or "in 2 hours".',
  );
}
