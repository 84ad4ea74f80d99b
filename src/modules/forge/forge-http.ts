import LinkHeader from 'http-link-header';
import { LRUCache } from 'lru-cache';
import {
  type ForgeAnswer,
  type ForgeApi,
  type ForgeCall,
  ForgeFailure,
  type ForgeFailureKind,
  type ForgeMethod,
  type ForgeQuery,
} from '../adapter/api/forge-api.js';
import type { ForgeUser } from '../adapter/api/forge.js';
import type { Exchange, ForgeTransport, SizedAnswer } from './forge-transport.js';
import { RateLimit } from './rate-limit.js';

const CACHE_BYTES = 32 << 20;
const MAX_REDIRECTS = 5;
const MAX_PAGES = 200;
const FAILURES: Readonly<Record<number, ForgeFailureKind>> = {
  401: 'credentials',
  403: 'forbidden',
  404: 'not_found',
  408: 'unavailable',
  410: 'not_found',
};

export interface ForgeCredential {
  /** Asked for each request, since a token rotates or expires. */
  token(): Promise<string>;
  appUser(): Promise<ForgeUser | null>;
}

/** One forge's API under one credential: all that the calls of every forge have in common. */
export class ForgeHttp implements ForgeApi {
  readonly rateLimit = new RateLimit();
  private readonly origin: string;
  private readonly cache = new LRUCache<string, SizedAnswer>({
    maxSize: CACHE_BYTES,
    sizeCalculation: ({ bytes }) => bytes + 1024,
  });

  constructor(
    readonly url: string,
    private readonly credential: ForgeCredential,
    private readonly transport: ForgeTransport,
  ) {
    this.origin = new URL(url).origin;
  }

  appUser(): Promise<ForgeUser | null> {
    return this.credential.appUser();
  }

  request(method: ForgeMethod, path: string, call: ForgeCall = {}): Promise<ForgeAnswer> {
    return this.call({ method, url: this.locate(path, call.query), body: call.body }, call);
  }

  /** Of a link only the query is taken: behind a proxy, a forge may name an address that is not the one in use. */
  async *pages(path: string, query?: ForgeQuery): AsyncIterable<unknown> {
    const url = this.locate(path, query);
    for (let page = 0; page < MAX_PAGES; page++) {
      const { body, headers } = await this.call({ method: 'GET', url });
      yield body;
      const [next] = LinkHeader.parse(headers.link ?? '').rel('next');
      if (!next) return;
      url.search = new URL(next.uri, url).search;
    }
    throw new ForgeFailure('refused', `The list ${path} has more than ${MAX_PAGES} pages.`);
  }

  async tail(path: string): Promise<string> {
    return String((await this.call({ method: 'GET', url: this.locate(path), tail: true })).body);
  }

  private locate(path: string, query: ForgeQuery = {}): URL {
    const url = new URL(`${this.url.replace(/\/+$/, '')}/${path.replace(/^\//, '')}`);
    for (const [name, value] of Object.entries(query)) url.searchParams.set(name, String(value));
    return url;
  }

  private async call(
    exchange: Omit<Exchange, 'headers'>,
    { accepts = [], token }: ForgeCall = {},
  ): Promise<ForgeAnswer> {
    let { url } = exchange;
    for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
      const answer =
        url.origin === this.origin
          ? await this.sendAsUser({ ...exchange, url }, token)
          : await this.transport.send({ ...exchange, url, headers: {} });
      const { status, headers, message } = answer;
      if (status < 300 || accepts.includes(status)) return answer;
      // A write goes on only where the forge says that it was not carried out, as for a renamed repository.
      const follows = exchange.method === 'GET' ? status < 400 : status === 307 || status === 308;
      const next = follows && headers.location ? URL.parse(headers.location, url.href) : null;
      if (!next || !(exchange.tail || next.origin === this.origin)) {
        const kind = FAILURES[status] ?? (status >= 500 ? 'unavailable' : 'refused');
        throw new ForgeFailure(
          kind,
          `The forge answered ${status} to ${exchange.method} ${exchange.url.pathname}${message && `: ${message}`}`,
        );
      }
      url = next;
    }
    throw new ForgeFailure('refused', `The forge redirects ${exchange.url.pathname} without end.`);
  }

  /** An unchanged answer comes from the cache, and GitHub does not count it. */
  private async sendAsUser(
    exchange: Omit<Exchange, 'headers'>,
    token: string | undefined,
  ): Promise<ForgeAnswer> {
    this.rateLimit.assertOpen();
    const key = exchange.method === 'GET' && !exchange.tail && !token ? exchange.url.href : null;
    const known = key ? this.cache.get(key) : undefined;
    const headers = {
      authorization: `Bearer ${token ?? (await this.credential.token())}`,
      ...(known?.headers.etag && { 'if-none-match': known.headers.etag }),
    };
    const answer = await this.transport.send({ ...exchange, headers });
    this.rateLimit.note(answer);
    // A full page can be unchanged and still have gained a next one.
    if (known && answer.status === 304) return { ...known, headers: { ...known.headers, ...answer.headers } };
    if (key && answer.status === 200 && answer.headers.etag) this.cache.set(key, answer);
    return answer;
  }
}
