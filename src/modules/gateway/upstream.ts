import type { IncomingHttpHeaders, IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import type { Route } from '../network/route.js';
import type { UsageListener } from './answer-reader.js';

/** A provider repeats other headers in its errors, so the real key goes into none but these. */
const KEY_HEADERS = ['authorization', 'x-api-key', 'api-key', 'x-goog-api-key'];
const HOP_BY_HOP = /^(connection|keep-alive|proxy-.*|te|trailer|transfer-encoding|upgrade)$/;
/** These are about the way to the gateway, or are made anew for the way on. */
const REMADE = /^(host|expect|content-length|sec-websocket-.*)$/;

/** What the gateway asks of the turn that it serves. */
export interface Meter {
  /** Asked before each request. Answers why it must not be sent, or else what takes its usage. */
  admit(model: string | undefined, providerUrl: string): Promise<string | UsageListener>;
}

/** An answer that the gateway gives itself, in a shape that every CLI prints. */
export class Refusal extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }

  get body(): string {
    const type = this.status === 401 ? 'authentication_error' : 'api_error';
    return JSON.stringify({ type: 'error', error: { type, message: this.message } });
  }
}

export function endToEnd(headers: IncomingHttpHeaders): IncomingHttpHeaders {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !HOP_BY_HOP.test(name)));
}

/** The one provider behind a gateway, and the credentials for it. */
export class Upstream {
  constructor(
    readonly url: URL,
    readonly route: Route,
    /** The real key behind each stand-in. */
    private readonly keys: ReadonlyMap<string, string>,
    private readonly addedHeaders: Readonly<Record<string, string>> = {},
  ) {}

  /** Where a request goes, and with which headers. It throws a `Refusal` for one that must not go. */
  translate(request: IncomingMessage): { url: URL; headers: OutgoingHttpHeaders } {
    const headers = this.headersFor(request.headers);
    const url = URL.parse(request.url ?? '', this.url.href);
    const base = this.url.pathname.replace(/\/?$/, '/');
    const isWithin = url?.origin === this.url.origin && `${url.pathname}/`.startsWith(base);
    if (!url || !isWithin || request.method === 'TRACE') {
      throw new Refusal(403, 'The model gateway forwards requests to the configured provider alone.');
    }
    return { url, headers };
  }

  /** Some providers repeat the key that they refuse. */
  withoutKeys(body: Buffer): Buffer {
    const text = [...this.keys].reduce(
      (masked, [standIn, key]) => masked.replaceAll(key, standIn),
      body.toString('latin1'),
    );
    return Buffer.from(text, 'latin1');
  }

  unreachable(error: Error): Refusal {
    const cause = error.message || (error as NodeJS.ErrnoException).code;
    return new Refusal(502, `The model gateway cannot connect to ${this.url.host}: ${cause}`);
  }

  private headersFor(given: IncomingHttpHeaders): OutgoingHttpHeaders {
    const keyed = KEY_HEADERS.flatMap((name) => {
      const [, scheme = '', standIn = ''] = /^(Bearer +)?(.*)$/i.exec(String(given[name])) ?? [];
      const key = this.keys.get(standIn);
      return key === undefined ? [] : [[name, scheme + key] as const];
    });
    if (keyed.length === 0) {
      throw new Refusal(401, "The model gateway takes no key but this turn's stand-in.");
    }
    return {
      ...Object.fromEntries(Object.entries(endToEnd(given)).filter(([name]) => !REMADE.test(name))),
      ...Object.fromEntries(keyed),
      ...this.addedHeaders,
      // The usage must be read before the CLI can send its next request.
      'accept-encoding': 'identity',
    };
  }
}
