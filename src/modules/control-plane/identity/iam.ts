import type { Secrets } from '../../portability/secrets.js';
import { ControlPlaneError } from '../errors.js';
import { isSuccess, readAnswer, readRefusal } from '../http/refusals.js';
import type { HttpTransport } from '../http/transport.js';
import type { TokenExchange, TokenExchangeBody } from '../../protocol/identity.js';
import { AccessToken } from './access-token.js';
import type { Credential } from './credential.js';

const TIMEOUT_MS = 10_000;

const FIXES = new Map([
  ['invalid_token', 'The platform access token is wrong, expired or revoked.'],
  ['audience_not_allowed', 'The platform access token does not allow this audience.'],
  ['scope_not_allowed', 'The platform access token does not allow these scopes.'],
]);

/** Exchanges the platform access token, which goes nowhere else, for short-lived access tokens. */
export class Iam {
  private readonly credentials = new Map<string, Credential>();

  constructor(
    private readonly url: string,
    /** Asked before each exchange, so that a token replaced in the credentials file is picked up. */
    private readonly platformToken: () => string,
    private readonly transport: HttpTransport,
    private readonly secrets: Secrets,
  ) {}

  credentialFor(audience: string, scopes: readonly string[]): Credential {
    const key = JSON.stringify([audience, [...scopes].sort()]);
    const credential =
      this.credentials.get(key) ?? new AccessToken(() => this.exchange(audience, scopes), this.secrets);
    this.credentials.set(key, credential);
    return credential;
  }

  private async exchange(audience: string, scopes: readonly string[]): Promise<TokenExchange> {
    const body: TokenExchangeBody = { token: this.platformToken(), audience, scopes: [...scopes] };
    const request = {
      method: 'POST',
      url: new URL(`${this.url}/api/v1/platform-access-tokens:exchange`),
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
      timeoutMs: TIMEOUT_MS,
    };
    return this.transport.send(request, async (response) => {
      if (!isSuccess(response)) throw explained(await readRefusal(response, 'IAM'), audience);
      const answer = (await readAnswer(response, 'IAM')) as Partial<TokenExchange> | null;
      if (typeof answer?.accessToken === 'string') return answer as TokenExchange;
      throw new ControlPlaneError({
        status: 200,
        code: 'invalid_response',
        message: 'IAM answered without an access token.',
      });
    });
  }
}

/** IAM's codes get a prefix, so that none is taken for one of the Control Plane's. */
function explained({ status, code, transient }: ControlPlaneError, audience: string): ControlPlaneError {
  const message = `IAM gave no token for ${audience} (${status} ${code}). ${FIXES.get(code) ?? ''}`.trim();
  return new ControlPlaneError({ status, code: `iam_${code}`, message, transient });
}
