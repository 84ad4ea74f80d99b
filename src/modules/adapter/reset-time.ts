/** A limit is reported to the minute, so a time of day that has only just passed means today and not tomorrow. */
const JUST_PASSED_MS = 5 * 60_000;

const ANNOUNCEMENT = /\b(?:resets?|try again|retry|regain access)\b(.{1,80})/i;
const UNIT_SECONDS: Readonly<Record<string, number>> = { ms: 0.001, s: 1, m: 60, h: 3600, d: 86_400 };

/** When a provider's message says that its limit ends, as in "resets 3pm (Europe/Paris)" or "try again in 2h 5m". */
export async function resetTimeIn(message: string, now = new Date()): Promise<Date | null> {
  const epoch = /limit reached\|(\d{10})\b/.exec(message)?.[1];
  if (epoch) return new Date(Number(epoch) * 1000);
  const words = ANNOUNCEMENT.exec(message)?.[1];
  if (!words) return null;
  if (/^ (in|after) \d/.test(words)) return afterDuration(words, now);

  const { strict } = await import('chrono-node/en');
  const instant = new Date(now.getTime() - JUST_PASSED_MS);
  const timezone = offsetMinutes(/\((\w+(?:\/[\w+-]+)*)\)/.exec(words)?.[1], now);
  return strict.parseDate(words.replace(/\(.*/, ''), { instant, timezone }, { forwardDate: true });
}

function afterDuration(words: string, now: Date): Date | null {
  const seconds = [...words.matchAll(/(\d+(?:\.\d+)?) ?(ms|[smhd])/g)].reduce(
    (sum, [, count, unit = '']) => sum + Number(count) * (UNIT_SECONDS[unit] ?? 0),
    0,
  );
  return seconds > 0 ? new Date(now.getTime() + seconds * 1000) : null;
}

/** Undefined, which stands for this machine's zone, for a name that is no zone. */
function offsetMinutes(timeZone: string | undefined, now: Date): number | undefined {
  try {
    const shown = now.toLocaleString('en', { timeZone, timeZoneName: 'longOffset' });
    const [, sign = '+', hours = 0, minutes = 0] = /GMT([+-])(\d+):(\d+)/.exec(shown) ?? [];
    return Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes));
  } catch {
    return undefined;
  }
}
