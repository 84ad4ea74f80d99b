import type { Redactor } from './redactor.js';
import type { Secrets } from './secrets.js';

/** A payload that may not leave the host. The message names where the fault is, and never the value. */
export class UnsafePayloadError extends Error {
  override readonly name = 'UnsafePayloadError';
  readonly code = 'unsafe_payload';
}

/** The last check on what leaves the host. */
export class PortabilityGuard {
  constructor(
    private readonly redactor: Redactor,
    private readonly secrets: Secrets,
  ) {}

  /** For a runner's reports, which are worth more redacted than refused. `limits` are lengths of top-level fields. */
  portable<Body extends object>(body: Body, limits: { readonly [Field in keyof Body]?: number } = {}): Body {
    const safe = this.redactor.value(body) as Record<string, unknown>;
    for (const [field, limit] of Object.entries<number | undefined>(limits)) {
      const text = safe[field];
      if (typeof text === 'string' && limit && text.length > limit)
        safe[field] = this.redactor.text(text, limit);
    }
    return safe as Body;
  }

  /** For data that must arrive unchanged or not at all. Only the secrets that this process holds stop it. */
  assertNoKnownSecret(content: string | Buffer): void {
    if (!this.secrets.occurIn(content)) return;
    throw new UnsafePayloadError(
      'It holds one of the credentials of this process, so it was not sent. Take the secret out.',
    );
  }
}
