import type { AppToken } from '../adapter/api/forge.js';
import { SingleFlight } from '../concurrency/single-flight.js';

/** A push or a fetch that starts with a token must be able to finish with it. */
const RENEW_BEFORE_MS = 10 * 60_000;

/** Keeps an app's short-lived token valid. */
export class AppTokens {
  private held: AppToken | null = null;
  private readonly renewal = new SingleFlight<AppToken>();

  constructor(private readonly issue: () => Promise<AppToken>) {}

  async current(): Promise<AppToken> {
    if (this.held && this.held.expiresAt.getTime() - Date.now() > RENEW_BEFORE_MS) return this.held;
    return this.renewal.run(async () => (this.held = await this.issue()));
  }
}
