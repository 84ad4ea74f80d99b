import { type IncomingMessage, STATUS_CODES } from 'node:http';
import type { Duplex } from 'node:stream';
import { WebSocket, WebSocketServer } from 'ws';
import { AnswerReader, modelAskedFor } from './answer-reader.js';
import { LARGEST_BODY, readBody } from './forward.js';
import { endToEnd, type Meter, Refusal, type Upstream } from './upstream.js';

const LIMITS = { maxPayload: LARGEST_BODY, perMessageDeflate: false };
const POLICY_VIOLATION = 1008;

/** Codex speaks to OpenAI over a WebSocket, on which each message of its own is a request. */
export function forwardSocket(
  request: IncomingMessage,
  socket: Duplex,
  head: Buffer,
  upstream: Upstream,
  meter: Meter,
): void {
  try {
    const { url, headers } = upstream.translate(request);
    const provider = new WebSocket(url, { ...upstream.route.options, ...LIMITS, headers });
    const server = new WebSocketServer({ ...LIMITS, noServer: true });
    const unreachable = (error: Error): void => refuse(socket, upstream.unreachable(error));
    socket.once('close', () => provider.terminate());
    provider.on('error', unreachable);
    provider.once('unexpected-response', (_sent, answer) => {
      readBody(answer).then(
        (body) => reply(socket, answer.statusCode ?? 502, headerLines(answer), upstream.withoutKeys(body)),
        unreachable,
      );
    });
    provider.once('upgrade', (answer) =>
      server.once('headers', (lines) => lines.push(...headerLines(answer))),
    );
    provider.once('open', () => {
      provider.on('error', () => socket.destroy()).off('error', unreachable);
      server.handleUpgrade(request, socket, head, (agent) => relay(agent, provider, upstream, meter));
    });
  } catch (error) {
    refuse(socket, error instanceof Refusal ? error : upstream.unreachable(error as Error));
  }
}

function relay(agent: WebSocket, provider: WebSocket, upstream: Upstream, meter: Meter): void {
  /** One for each request that has yet to tell its usage, oldest first. */
  const readers: AnswerReader[] = [];
  let sending = Promise.resolve();
  const send = async (message: Buffer, binary: boolean): Promise<void> => {
    const listener = await meter.admit(modelAskedFor(message, ''), upstream.url.href);
    if (typeof listener === 'string') return agent.close(POLICY_VIOLATION, 'The budget allows no request.');
    const reader = new AnswerReader((usage, model) => {
      if (usage.input_tokens) readers.shift();
      listener(usage, model);
    });
    readers.push(reader);
    provider.send(message, { binary });
  };
  agent.on('message', (message: Buffer, binary) => {
    sending = sending.then(() => send(message, binary)).catch(() => agent.terminate());
  });
  provider.on('message', (message: Buffer, binary) => {
    readers[0]?.takeMessage(message.toString());
    agent.send(message, { binary });
  });
  agent.on('error', () => agent.terminate());
  // These two codes only say that none was sent.
  provider.on('close', (code, reason) =>
    code === 1005 || code === 1006 ? agent.close() : agent.close(code, reason),
  );
}

function headerLines(answer: IncomingMessage): string[] {
  return Object.entries(endToEnd(answer.headers))
    .filter(([name]) => !/^(content-length|sec-websocket-.*)$/.test(name))
    .flatMap(([name, values = []]) => [values].flat().map((value) => `${name}: ${value}`));
}

function refuse(socket: Duplex, { status, body }: Refusal): void {
  reply(socket, status, ['content-type: application/json'], Buffer.from(body));
}

function reply(socket: Duplex, status: number, headers: string[], body: Buffer): void {
  const lines = [...headers, 'connection: close', `content-length: ${body.length}`];
  if (!socket.writable) return;
  socket.write([`HTTP/1.1 ${status} ${STATUS_CODES[status]}`, ...lines, '', ''].join('\r\n'));
  socket.end(body, () => socket.destroy());
}
