import type { FastifyInstance, FastifyReply, FastifyRequest } from 'fastify';
import PQueue from 'p-queue';
import { ApiError } from './api-error.js';

/** Heartbeats and claims are smaller, so they never wait behind large bodies. */
const SMALL_BYTES = 8 * 1024;
const LONGEST_LINE = 1000;
/** How long a sender may take over its body, and how long a handler keeps others waiting. */
const TURN_MS = 30_000;

/** Lets a number of requests through at once. The others wait in a line. */
class Lane {
  private readonly queue: PQueue;

  constructor(concurrency: number) {
    this.queue = new PQueue({ concurrency, timeout: TURN_MS });
  }

  /** Waits for a turn, and answers the function that ends it. */
  enter(onOverdue?: () => void): Promise<() => void> {
    if (this.queue.size >= LONGEST_LINE) {
      const message = 'The server has too many requests in hand. Try again.';
      return Promise.reject(new ApiError(503, 'server_busy', message, { retryAfterSeconds: 1 }));
    }
    return new Promise((admit) => {
      this.queue.add(() => new Promise<void>((leave) => admit(leave))).catch(() => onOverdue?.());
    });
  }
}

function declaredBytes({ headers }: FastifyRequest): number {
  return headers['transfer-encoding'] ? Infinity : Number(headers['content-length'] ?? 0);
}

/**
 * Bounds the memory that request bodies take. Parsed JSON can be 30 times the size of its text, so many bodies
 * may arrive at once while few are parsed. One that waits to be read stays with its sender.
 */
export class BodyLimits {
  private readonly arriving = { keyed: new Lane(32), keyless: new Lane(4) };
  private readonly parsed = { small: new Lane(256), large: new Lane(2) };
  private readonly turns = new WeakMap<FastifyRequest, () => void>();

  /** `isStreamed` names the requests whose bodies are never held whole. */
  constructor(fastify: FastifyInstance, isStreamed: (request: FastifyRequest) => boolean) {
    fastify.addHook('preParsing', (request, reply, _payload, done) => {
      if (declaredBytes(request) <= SMALL_BYTES || isStreamed(request)) return done();
      this.beforeReading(request, reply).then(() => done(), done);
    });
    // Unlike `onResponse`, this is reached when the sender has hung up, and not before the handler has ended.
    fastify.addHook('onSend', (request, _reply, _payload, done) => {
      this.endTurn(request);
      done();
    });
  }

  async beforeParsing(request: FastifyRequest, bytes: number): Promise<void> {
    const endReading = this.turns.get(request);
    this.turns.delete(request);
    try {
      this.turns.set(request, await this.parsed[bytes > SMALL_BYTES ? 'large' : 'small'].enter());
    } finally {
      endReading?.();
    }
  }

  private async beforeReading(request: FastifyRequest, reply: FastifyReply): Promise<void> {
    const { raw } = request;
    const lane = this.arriving[request.caller ? 'keyed' : 'keyless'];
    this.turns.set(request, await lane.enter(() => raw.complete || reply.raw.destroy()));
    if (raw.socket.destroyed) throw new ApiError(400, 'invalid_request', 'The sender hung up.');
  }

  private endTurn(request: FastifyRequest): void {
    this.turns.get(request)?.();
  }
}
