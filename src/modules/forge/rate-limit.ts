import { type ForgeAnswer, ForgeFailure } from '../adapter/api/forge-api.js';

/** What GitHub asks for when it names no time. */
const DEFAULT_WAIT_MS = 60_000;
const LONGEST_WAIT_MS = 3_600_000;

/** What a forge has said of one credential's rate limit. While it is spent, no request goes out. */
export class RateLimit {
  /** Requests left in the current window; null for a forge that does not say. */
  remaining: number | null = null;
  private resumesAt = 0;

  waitSeconds(): number {
    return Math.max(this.resumesAt - Date.now(), 0) / 1000;
  }

  assertOpen(): void {
    if (Date.now() >= this.resumesAt) return;
    const at = new Date(this.resumesAt);
    throw new ForgeFailure('unavailable', `The forge's rate limit is spent until ${at.toISOString()}.`, at);
  }

  /** Throws if the answer is a refusal for the limit's sake, which GitHub also gives as 403. */
  note({ status, headers, message }: ForgeAnswer): void {
    const remaining = headers['x-ratelimit-remaining'] ?? headers['ratelimit-remaining'];
    const retryAfter = headers['retry-after'];
    if (remaining !== undefined && headers['x-ratelimit-resource'] !== 'graphql')
      this.remaining = Number(remaining);
    const spent = remaining === '0';
    const refused =
      status === 429 || (status === 403 && (spent || !!retryAfter || /rate limit/i.test(message)));
    if (!refused && !spent && !(status >= 500 && retryAfter)) return;
    const reset = spent ? Number(headers['x-ratelimit-reset'] ?? headers['ratelimit-reset']) * 1000 : NaN;
    const named = retryAfter ? timeOf(retryAfter) : reset;
    const now = Date.now();
    this.resumesAt = Number.isNaN(named)
      ? now + DEFAULT_WAIT_MS
      : Math.min(Math.max(named, now + 1000), now + LONGEST_WAIT_MS);
    if (refused) this.assertOpen();
  }
}

/** `Retry-After` holds seconds or a date. */
function timeOf(retryAfter: string): number {
  return /^\d+$/.test(retryAfter) ? Date.now() + Number(retryAfter) * 1000 : Date.parse(retryAfter);
}
