/**
 * A forge's HTTP API. The host adds the token as a bearer, makes reads conditional, obeys rate limits, and keeps
 * the token from any other origin. A path counts from the API's address, and may start with `/..`.
 */
export interface ForgeApi {
  readonly url: string;
  /** The account of an app's token, which cannot ask who it is. */
  appUser(): Promise<{ readonly id: string; readonly login: string; readonly bot: boolean } | null>;
  /** Throws a `ForgeFailure` for a status of 400 or more, unless the call `accepts` it. A write is never repeated. */
  request(method: ForgeMethod, path: string, options?: ForgeCall): Promise<ForgeAnswer>;
  /** Yields the body of each page, following `Link` headers for as long as the caller goes on. */
  pages(path: string, query?: ForgeQuery): AsyncIterable<unknown>;
  /** The end of a text of any length, following redirects. */
  tail(path: string): Promise<string>;
}

export type ForgeMethod = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';

export type ForgeQuery = Readonly<Record<string, string | number>>;

export interface ForgeCall {
  readonly query?: ForgeQuery;
  /** Sent as JSON. */
  readonly body?: object;
  /** Statuses that are an answer to this call, and no failure. */
  readonly accepts?: readonly number[];
  /** In place of the host's token. */
  readonly token?: string;
}

export interface ForgeAnswer {
  readonly status: number;
  /** With names in lower case. */
  readonly headers: Readonly<Record<string, string | undefined>>;
  /** Parsed if it is JSON, and text otherwise. */
  readonly body: unknown;
  /** What the body says of an error; empty for a success. */
  readonly message: string;
}

export type ForgeFailureKind =
  /** An outage or a rate limit. The same call may work later. */
  | 'unavailable'
  /** The token is wrong, or has expired. */
  | 'credentials'
  | 'forbidden'
  | 'not_found'
  | 'refused';

export class ForgeFailure extends Error {
  override readonly name = 'ForgeFailure';

  constructor(
    readonly kind: ForgeFailureKind,
    message: string,
    /** When a rate limit ends. */
    readonly retryAt: Date | null = null,
  ) {
    super(message);
  }
}
