import type { IncomingMessage, OutgoingHttpHeaders } from 'node:http';
import { hasCode, messageOf } from '../../errors/errors.js';
import type { Environment } from '../../config/settings.js';
import { VERSION } from '../../config/version.js';
import { ControlPlaneError } from '../errors.js';
import { openRoute, type Route } from '../../network/route.js';

const LARGEST_ANSWER = 256 << 20;

export interface HttpRequest {
  readonly method: string;
  readonly url: URL;
  readonly headers: OutgoingHttpHeaders;
  readonly body?: string | Buffer;
  /** For the whole exchange, the answer's body included. */
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
}

/** Sends one request over kept connections. It uses node:http, which loads far faster than `fetch` or undici. */
export class HttpTransport {
  private readonly routes = new Map<string, Route>();

  constructor(private readonly environment: Environment) {}

  routeTo(url: URL): Route {
    const route = this.routes.get(url.origin) ?? openRoute(url, this.environment);
    this.routes.set(url.origin, route);
    return route;
  }

  /** `read` consumes the answer. A failure of the network, before or during that, is a transient `unreachable`. */
  async send<Result>(
    request: HttpRequest,
    read: (response: IncomingMessage) => Promise<Result>,
  ): Promise<Result> {
    const { method, url, body, signal, timeoutMs } = request;
    signal?.throwIfAborted();
    const route = this.routeTo(url);
    const headers = { 'user-agent': `control-plane-agent/${VERSION}`, ...request.headers };
    const outgoing = route.request(url, { ...route.options, method, headers });
    let response: IncomingMessage | undefined;
    let giveUp!: (reason: unknown) => void;
    const answered = new Promise<IncomingMessage>((resolve, reject) => {
      // A request that still waits for its proxy's tunnel does not report being destroyed.
      giveUp = (reason) => {
        const error = reason instanceof Error ? reason : new Error(String(reason));
        reject(error);
        (response ?? outgoing).destroy(error);
      };
      outgoing.on('response', resolve).on('error', reject).end(body);
    });
    const abort = (): void => giveUp(signal?.reason);
    const timer = setTimeout(() => giveUp(new Error(`no answer in ${timeoutMs / 1000} s`)), timeoutMs);
    signal?.addEventListener('abort', abort);
    try {
      response = await answered;
      return await read(response);
    } catch (error) {
      signal?.throwIfAborted();
      // The server closed a kept connection just as it was reused. Every call here is safe to repeat.
      if (!response && outgoing.reusedSocket && hasCode(error, 'ECONNRESET', 'EPIPE'))
        return await this.send(request, read);
      if (response && !isNetworkFailure(error, response)) throw error;
      throw unreachable(url, error);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', abort);
      if (!response?.complete) outgoing.destroy();
    }
  }

  close(): void {
    for (const { options } of this.routes.values()) options.agent.destroy();
    this.routes.clear();
  }
}

/** The body as JSON: null when it is empty, and undefined when it is something else. */
export async function readJson(response: IncomingMessage): Promise<unknown> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > LARGEST_ANSWER) return undefined;
    chunks.push(chunk);
  }
  try {
    return size === 0 ? null : JSON.parse(Buffer.concat(chunks).toString());
  } catch {
    return undefined;
  }
}

/** A failure of the reader's own, such as a full disk, has a system call of the file system. */
function isNetworkFailure(error: unknown, response: IncomingMessage): boolean {
  return (
    error === response.errored &&
    !(error instanceof ControlPlaneError) &&
    !hasCode(error, 'ENOSPC', 'EACCES', 'ENOENT', 'EDQUOT')
  );
}

function unreachable(url: URL, error: unknown): ControlPlaneError {
  const cause = messageOf(error) || (error as NodeJS.ErrnoException).code;
  const fix = /certificate/i.test(cause ?? '') ? ' For a private authority, set SSL_CERT_FILE.' : '';
  const message = `${url.origin} cannot be reached: ${cause}.${fix}`;
  return new ControlPlaneError({ status: 0, code: 'unreachable', message, transient: true });
}
