import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { type ForgeAnswer, ForgeFailure, type ForgeMethod } from '../adapter/api/forge-api.js';
import type { Environment } from '../config/settings.js';
import { VERSION } from '../config/version.js';
import { messageOf } from '../errors/errors.js';
import { openRoute, type Route } from '../network/route.js';

const TIMEOUT_MS = 60_000;
const LARGEST_ANSWER = 32 << 20;
const TAIL_BYTES = 256 << 10;
const MESSAGE_LENGTH = 1000;

export interface Exchange {
  readonly method: ForgeMethod;
  readonly url: URL;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: object;
  /** Keeps only the end of the answer, however long it is. */
  readonly tail?: boolean;
}

export interface SizedAnswer extends ForgeAnswer {
  readonly bytes: number;
}

/** Sends one request, once, through the operator's proxy and authorities. */
export class ForgeTransport {
  private readonly routes = new Map<string, Route>();
  private readonly closing = new AbortController();

  constructor(private readonly environment: Environment) {}

  async send({ method, url, headers, body, tail = false }: Exchange): Promise<SizedAnswer> {
    const route = this.routes.get(url.origin) ?? openRoute(url, this.environment);
    this.routes.set(url.origin, route);
    const request = route.request(url, {
      ...route.options,
      method,
      headers: {
        'user-agent': `control-plane-agent/${VERSION}`,
        accept: 'application/json, */*;q=0.5',
        ...(body && { 'content-type': 'application/json' }),
        ...headers,
      },
      signal: this.closing.signal,
    });
    const timer = setTimeout(
      () => request.destroy(new Error(`no answer in ${TIMEOUT_MS / 1000} s`)),
      TIMEOUT_MS,
    );
    try {
      // An error after the answer has begun reaches its reader too.
      request.on('error', () => undefined).end(body && JSON.stringify(body));
      const [response] = (await once(request, 'response')) as [IncomingMessage];
      return toAnswer(response, await read(response, tail), tail);
    } catch (error) {
      request.destroy();
      throw new ForgeFailure('unavailable', `${url.origin} gave no answer: ${messageOf(error)}`);
    } finally {
      clearTimeout(timer);
    }
  }

  close(): void {
    this.closing.abort();
    for (const { options } of this.routes.values()) options.agent.destroy();
  }
}

async function read(response: IncomingMessage, tail: boolean): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    size += chunk.length;
    while (tail && size - (chunks[0]?.length ?? 0) >= TAIL_BYTES) size -= chunks.shift()?.length ?? 0;
    if (size > LARGEST_ANSWER) throw new Error(`it sent more than ${LARGEST_ANSWER >> 20} MiB`);
  }
  return Buffer.concat(chunks);
}

function toAnswer(
  { statusCode: status = 0, headers }: IncomingMessage,
  bytes: Buffer,
  tail: boolean,
): SizedAnswer {
  const text = bytes.toString();
  const isJson = !!text && !(tail && status < 400) && /\bjson\b/.test(headers['content-type'] ?? '');
  const body: unknown = isJson ? JSON.parse(text) : text;
  return {
    status,
    headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)])),
    body,
    message: status < 400 ? '' : complaintIn(body).slice(0, MESSAGE_LENGTH) || `HTTP ${status}`,
    bytes: bytes.length,
  };
}

/** Forges put their words under `message`, `error` or `errors`, as text, a list or a map. A proxy's page has none. */
function complaintIn(body: unknown): string {
  if (typeof body === 'string') return body.trimStart().startsWith('<') ? '' : body.trim();
  if (typeof body !== 'object' || body === null) return '';
  const { message, error, errors } = body as Record<string, unknown>;
  const parts: unknown[] = (message ?? error ?? errors) ? [message, error, errors] : Object.values(body);
  return parts.map(complaintIn).filter(Boolean).join(' ');
}
