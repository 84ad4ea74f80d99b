import { SingleFlight } from '../../concurrency/single-flight.js';
import type { Secrets } from '../../portability/secrets.js';
import { ControlPlaneError } from '../errors.js';
import type { TokenExchange } from '../../protocol/identity.js';
import type { Credential } from './credential.js';

const RENEW_EARLY_MS = 30_000;
const DEFAULT_LIFE_SECONDS = 300;

interface Issued {
  readonly token: string;
  readonly renewAt: number;
  readonly expiresAt: number;
}

/** One audience's access token, renewed shortly before it expires. Callers that ask together share one exchange. */
export class AccessToken implements Credential {
  private current: Issued | null = null;
  private readonly renewal = new SingleFlight<Issued>();
  private registered: Issued[] = [];

  constructor(
    private readonly exchange: () => Promise<TokenExchange>,
    private readonly secrets: Secrets,
  ) {}

  async token(signal?: AbortSignal): Promise<string> {
    if (this.current && Date.now() < this.current.renewAt) return this.current.token;
    const renewing = this.renewal.run(() => this.renew());
    try {
      return (await untilAborted(renewing, signal)).token;
    } catch (error) {
      // While IAM is down, the old token serves for as long as it lives.
      const isOutage = error instanceof ControlPlaneError && error.transient;
      if (isOutage && this.current && Date.now() < this.current.expiresAt) return this.current.token;
      throw error;
    }
  }

  discard(token: string): boolean {
    if (this.current?.token === token) this.current = null;
    return true;
  }

  private async renew(): Promise<Issued> {
    const askedAt = Date.now();
    const { accessToken: token, expiresIn } = await this.exchange();
    const life = (expiresIn > 0 ? expiresIn : DEFAULT_LIFE_SECONDS) * 1000;
    const expiresAt = askedAt + life;
    this.current = { token, expiresAt, renewAt: expiresAt - Math.min(RENEW_EARLY_MS, life / 2) };
    this.register(this.current);
    return this.current;
  }

  private register(issued: Issued): void {
    const expired = this.registered.filter(({ expiresAt }) => expiresAt < Date.now());
    for (const { token } of expired) this.secrets.forget(token);
    this.registered = [...this.registered.filter((old) => !expired.includes(old)), issued];
    for (const { token } of this.registered) this.secrets.add(token);
  }
}

/** Stops waiting when `signal` fires, and leaves the shared work running. */
function untilAborted<Result>(work: Promise<Result>, signal?: AbortSignal): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal?.reason as Error);
    if (signal?.aborted) abort();
    signal?.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal?.removeEventListener('abort', abort));
  });
}
