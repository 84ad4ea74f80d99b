import { MAX_SKILL_RESPONSE_BYTES, type SkillCall, SkillFailure } from 'control-plane-agent/plugin';
import type { Dispatcher } from 'undici';
import { messageOf, oversizedAnswer } from '../answers.js';
import { checkedAddresses } from './addresses.js';

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

export const originsOf = (origins: readonly string[]): string[] =>
  origins.map((origin) => new URL(origin).origin);

/**
 * Gives `work` a fetch that reaches the endpoint's origin alone, at the addresses that were checked, with the call's
 * token. It uses no proxy, follows no redirect and reads a bounded answer.
 */
export async function withConnection<Result>(
  { endpoint, token, signal }: SkillCall,
  privateHosts: readonly string[],
  work: (fetch: Fetch) => Promise<Result>,
): Promise<Result> {
  const target = new URL(endpoint);
  const [{ Agent }, addresses] = await Promise.all([
    import('undici'),
    checkedAddresses(target, privateHosts).catch(asTransportFailure),
  ]);
  const agent = new Agent({
    connect: { autoSelectFamily: true, lookup: (_host, _options, found) => found(null, addresses) },
    maxResponseSize: MAX_SKILL_RESPONSE_BYTES,
    headersTimeout: 0,
    bodyTimeout: 0,
  });
  const fetch: Fetch = async (url, init = {}) => {
    const { pathname, search } = new URL(url);
    const headers = {
      ...Object.fromEntries(new Headers(init.headers)),
      ...(token && { authorization: `Bearer ${token}` }),
    };
    const request = {
      origin: target.origin,
      path: pathname + search,
      method: init.method ?? 'GET',
      headers,
      signal,
    };
    return toResponse(
      await agent.request({ ...request, body: init.body as string }).catch(asTransportFailure),
    );
  };
  try {
    return await work(fetch);
  } finally {
    await agent.destroy();
  }
}

export function asTransportFailure(error: unknown): never {
  throw transportFailure(error);
}

export function transportFailure(error: unknown): SkillFailure {
  if (error instanceof SkillFailure) return error;
  const { code } = error as { code?: string };
  if (code === 'UND_ERR_RES_EXCEEDED_MAX_SIZE') return oversizedAnswer();
  const message = `The skill's service could not be reached: ${messageOf(error) || code}`;
  return new SkillFailure('transport_error', message, { retryable: true });
}

function toResponse({ statusCode: status, headers, body }: Dispatcher.ResponseData): Response {
  // A body that is never read fails when the connection closes.
  body.on('error', () => undefined);
  // Given a Node stream, `Response` throws where nobody can catch it if the body is cancelled as it ends.
  return new Response([204, 205, 304].includes(status) ? null : ReadableStream.from<Uint8Array>(body), {
    status,
    headers: Object.entries(headers).map(([name, value]): [string, string] => [name, String(value)]),
  });
}
