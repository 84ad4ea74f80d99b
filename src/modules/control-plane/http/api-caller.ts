import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import pRetry from 'p-retry';
import type { Log } from '../../logging/log.js';
import type { PortabilityGuard } from '../../portability/guard.js';
import { ControlPlaneError } from '../errors.js';
import type { Credential } from '../identity/credential.js';
import { encodeBody, encodeQuery } from './encoding.js';
import { isSuccess, notFoundIfUnrouted, readAnswer, readRefusal } from './refusals.js';
import type { HttpTransport } from './transport.js';

const SENDER = 'The Control Plane';
const TIMEOUT_MS = 30_000;

export interface CallOptions {
  readonly signal?: AbortSignal;
  /** Seconds for which a transient failure is retried; `false` for one try. Default: the retry window. */
  readonly retry?: number | false;
}

export interface Call<Result> extends CallOptions {
  readonly method: string;
  /** From the server's address, with any query. */
  readonly path: string;
  readonly headers?: OutgoingHttpHeaders;
  readonly body?: string | Buffer;
  readonly timeoutMs?: number;
  /** The server may lack this call, and then the gateway before it may answer in its place. */
  readonly extension?: boolean;
  /** Consumes a successful answer. Default: its JSON. */
  readonly read?: (response: IncomingMessage) => Promise<Result>;
}

export interface Reachability {
  /** Whether the last call was answered and its credential accepted; null before the first. */
  readonly reachable: boolean | null;
  readonly lastSuccessAt: string | null;
  readonly lastFailureAt: string | null;
  /** Why the last call failed, while `reachable` is false. */
  readonly cause: string | null;
}

export interface Connection {
  /** With no slash at the end. */
  readonly server: string;
  readonly transport: HttpTransport;
  readonly credential: Credential;
  readonly guard: PortabilityGuard;
  readonly retrySeconds: number;
  readonly log?: Log;
}

/** Makes one call of the API: encodes and guards the body, authenticates, and resends what is safe to resend. */
export class ApiCaller {
  reachability: Reachability = { reachable: null, lastSuccessAt: null, lastFailureAt: null, cause: null };
  hasExtensions = false;

  constructor(readonly connection: Connection) {}

  get<Result>(path: string, query?: object, options?: CallOptions): Promise<Result> {
    return this.call({ ...options, method: 'GET', path: `/api/v1${path}${encodeQuery(query)}` });
  }

  /** Posts data that must arrive unchanged. */
  post<Result>(path: string, body: object, options?: CallOptions): Promise<Result> {
    return this.write({ ...options, method: 'POST', path: `/api/v1${path}` }, body);
  }

  /** Posts what a runner has to say: redacted, and then cut to the `limits` of its fields. */
  async report<Result, Body extends object>(
    path: string,
    body: Body,
    limits: { readonly [Field in keyof Body]?: number },
    options?: CallOptions,
  ): Promise<Result> {
    return this.post(path, this.connection.guard.portable(body, limits), options);
  }

  /** Posts without a key, for a call that does no harm when repeated. It is tried once unless `retry` is given. */
  async ping<Result>(path: string, body: object, options?: CallOptions): Promise<Result> {
    const headers = { 'content-type': 'application/json' };
    return this.call({
      ...options,
      retry: options?.retry ?? false,
      method: 'POST',
      path: `/api/v1${path}`,
      headers,
      body: encodeBody(body),
    });
  }

  /** Sends JSON under one idempotency key for all its tries. */
  async write<Result>(call: Call<Result>, body: unknown): Promise<Result> {
    const headers = {
      ...call.headers,
      'content-type': 'application/json',
      'idempotency-key': crypto.randomUUID(),
    };
    return this.call({ ...call, headers, body: encodeBody(body) });
  }

  async call<Result>(call: Call<Result>): Promise<Result> {
    const { guard, retrySeconds, log } = this.connection;
    if (call.body) guard.assertNoKnownSecret(call.body);
    const window = call.retry === false ? 0 : (call.retry ?? retrySeconds);
    if (window === 0) return this.attempt(call);
    return pRetry(() => this.attempt(call), {
      retries: Infinity,
      minTimeout: 500,
      maxTimeout: 5000,
      maxRetryTime: window * 1000,
      signal: call.signal,
      shouldRetry: ({ error, attemptNumber }) => {
        if (!(error instanceof ControlPlaneError && error.transient)) return false;
        if (attemptNumber === 1)
          log?.warn(`${error.message} Trying again.`, { call: `${call.method} ${call.path}` });
        return true;
      },
    });
  }

  private async attempt<Result>(call: Call<Result>): Promise<Result> {
    try {
      const result = await this.authenticated(call);
      this.observe(null);
      return result;
    } catch (error) {
      if (error instanceof ControlPlaneError) this.observe(error);
      throw error;
    }
  }

  private async authenticated<Result>(call: Call<Result>): Promise<Result> {
    const { credential } = this.connection;
    const token = await credential.token(call.signal);
    try {
      return await this.send(call, token);
    } catch (error) {
      if (!(error instanceof ControlPlaneError && error.status === 401 && credential.discard(token)))
        throw error;
      return this.send(call, await credential.token(call.signal));
    }
  }

  private send<Result>(
    { method, path, body, signal, read, timeoutMs = TIMEOUT_MS, ...call }: Call<Result>,
    token: string,
  ): Promise<Result> {
    const { transport, server } = this.connection;
    const headers = { ...call.headers, authorization: `Bearer ${token}` };
    return transport.send(
      { method, url: new URL(server + path), headers, body, signal, timeoutMs },
      async (response) => {
        if (!isSuccess(response)) {
          const refusal = await readRefusal(response, SENDER);
          throw call.extension ? notFoundIfUnrouted(refusal) : refusal;
        }
        if (call.extension) this.hasExtensions = true;
        return read ? read(response) : ((await readAnswer(response, SENDER)) as Result);
      },
    );
  }

  /** An ordinary refusal, such as a lost race for a claim, still shows that the server works. */
  private observe(error: ControlPlaneError | null): void {
    const now = new Date().toISOString();
    const failed =
      error &&
      (error.transient || error.status === 401 || /^(?:iam_|http_|invalid_response)/.test(error.code));
    this.reachability = failed
      ? { ...this.reachability, reachable: false, lastFailureAt: now, cause: error.message }
      : { ...this.reachability, reachable: true, lastSuccessAt: now, cause: null };
  }
}
