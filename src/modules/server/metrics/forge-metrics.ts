import type { Metrics } from '../../config/readiness.js';
import type { RateLimit } from '../../forge/rate-limit.js';
import { gauge, type Sample } from './gauge.js';

/** `limits` are by the host of each forge's API. */
export function forgeMetrics(limits: readonly (readonly [string, RateLimit])[]): Promise<Metrics> {
  return Promise.all([
    gauge(
      'cpa_forge_rate_limit_remaining',
      'Requests that the forge last said were left, if it says so.',
      limits.flatMap(([forge, { remaining }]): Sample[] =>
        remaining === null ? [] : [[remaining, { forge }]],
      ),
    ),
    gauge(
      'cpa_forge_rate_limit_wait_seconds',
      'Time until a spent rate limit lets requests go out again.',
      limits.map(([forge, limit]) => [limit.waitSeconds(), { forge }]),
    ),
  ]);
}
