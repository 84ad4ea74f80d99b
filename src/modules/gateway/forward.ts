import type { IncomingMessage, OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { pipeline } from 'node:stream/promises';
import { AnswerReader, modelAskedFor, type UsageListener } from './answer-reader.js';
import { endToEnd, type Meter, Refusal, type Upstream } from './upstream.js';

export const LARGEST_BODY = 64 * 1024 * 1024;

interface Outgoing {
  readonly url: URL;
  readonly method: string | undefined;
  readonly headers: OutgoingHttpHeaders;
  readonly signal: AbortSignal;
}

/** Passes one request on, and its answer back as it arrives. No redirect is followed. */
export async function forward(
  request: IncomingMessage,
  response: ServerResponse,
  upstream: Upstream,
  meter: Meter,
): Promise<void> {
  const left = new AbortController();
  response.once('close', () => response.writableFinished || left.abort());
  const outgoing = { ...upstream.translate(request), method: request.method, signal: left.signal };
  const { answer, listener } = await admitAndSend(await readBody(request), outgoing, upstream, meter);
  const { statusCode = 502 } = answer;
  const headers = endToEnd(answer.headers);
  if (statusCode >= 300) {
    const body = upstream.withoutKeys(await readBody(answer));
    response.writeHead(statusCode, { ...headers, 'content-length': body.length }).end(body);
    return;
  }
  const reader = new AnswerReader(listener, headers['content-type']);
  response.writeHead(statusCode, headers).flushHeaders();
  answer.on('data', (chunk: Buffer) => reader.take(chunk)).on('end', () => reader.end());
  await pipeline(answer, response);
}

/** A function of its own, so that the request's body is not kept for as long as the answer streams. */
async function admitAndSend(
  body: Buffer,
  outgoing: Outgoing,
  upstream: Upstream,
  meter: Meter,
): Promise<{ answer: IncomingMessage; listener: UsageListener }> {
  const listener = await meter.admit(modelAskedFor(body, outgoing.url.pathname), upstream.url.href);
  if (typeof listener === 'string') throw new Refusal(402, listener);
  return { answer: await send([body], outgoing, upstream), listener };
}

/** `held` is emptied once the answer begins, since the request's listeners would keep the body alive. */
function send(held: Buffer[], outgoing: Outgoing, upstream: Upstream): Promise<IncomingMessage> {
  const { url, ...options } = outgoing;
  return new Promise((resolve, reject) => {
    const sent = upstream.route.request(url, { ...upstream.route.options, ...options }, (answer) => {
      held.length = 0;
      resolve(answer);
    });
    sent.on('error', (error: NodeJS.ErrnoException) => {
      // The provider had closed a kept connection, and so never saw the request.
      const isStale = sent.reusedSocket && error.code === 'ECONNRESET' && held.length > 0;
      if (isStale) resolve(send(held, outgoing, upstream));
      else reject(upstream.unreachable(error));
    });
    sent.end(held[0]);
  });
}

export async function readBody(message: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of message as AsyncIterable<Buffer>) {
    size += chunk.length;
    if (size <= LARGEST_BODY) chunks.push(chunk);
  }
  if (size > LARGEST_BODY) throw new Refusal(413, 'The model gateway takes a body of 64 MiB at the most.');
  return Buffer.concat(chunks);
}
