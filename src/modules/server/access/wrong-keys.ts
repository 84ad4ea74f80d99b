import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Log } from '../../logging/log.js';
import { Clock } from '../clock.js';
import { ApiError } from '../http/api-error.js';

const LIMIT = 30;
const WINDOW_MS = 60_000;

/** Logs and counts refused keys by address. A valid key never comes here, so nobody can be locked out. */
@Injectable()
export class WrongKeys {
  private readonly windows = new LRUCache<string, { count: number; endsAt: number }>({ max: 10_000 });

  constructor(
    private readonly clock: Clock,
    private readonly log: Log,
  ) {}

  /** Answers the error to send: `refusal` itself, until the address is over its limit. */
  count(address: string, route: string | undefined, refusal: ApiError): ApiError {
    const now = this.clock.now().getTime();
    const known = this.windows.get(address);
    const window = known && known.endsAt > now ? known : { count: 0, endsAt: now + WINDOW_MS };
    this.windows.set(address, window);
    if (++window.count <= LIMIT) {
      this.log.warn('A key was refused', { address, route, cause: refusal.message });
      return refusal;
    }
    const retryAfterSeconds = Math.ceil((window.endsAt - now) / 1000);
    if (window.count === LIMIT + 1)
      this.log.warn('An address has sent too many wrong keys', {
        address,
        unloggedSeconds: retryAfterSeconds,
      });
    const message = `This address has sent too many wrong keys. ${refusal.message}`;
    return new ApiError(429, 'too_many_wrong_keys', message, { retryAfterSeconds });
  }
}
