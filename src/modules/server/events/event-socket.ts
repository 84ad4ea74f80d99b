import { promisify } from 'node:util';
import { Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import type { WebSocket } from 'ws';
import { Log } from '../../logging/log.js';
import type { EventStreamQuery } from '../../protocol/events.js';
import { List, Optional, Text, Uuid } from '../../validation/fields.js';
import { Authenticator } from '../access/authenticator.js';
import { demand } from '../access/permissions.js';
import { ApiError } from '../http/api-error.js';
import { readQuery } from '../http/validation.pipe.js';
import { Database } from '../store/database.js';
import { EventFeed } from './event-feed.js';
import { eventSequence, passes } from './event-log.js';

const PING_MS = 30_000;
const GOING_AWAY = 1001;

class StreamFilter implements EventStreamQuery {
  @Optional() @Text(100) after?: string;
  @Optional() @List(Text(100), 50) types?: string[];
  @Optional() @Uuid() workspaceId?: string;
}

/** Serves `/events/ws`: one event to a frame. */
@Injectable()
export class EventSocket {
  constructor(
    private readonly feed: EventFeed,
    private readonly authenticator: Authenticator,
    private readonly database: Database,
    private readonly log: Log,
  ) {}

  async serve(socket: WebSocket, request: FastifyRequest): Promise<void> {
    const closed = new AbortController();
    socket.on('close', () => closed.abort());
    const refuse = (error: unknown): void => socket.close(...this.closeFor(error));
    const admit = async (): Promise<void> =>
      demand(await this.authenticator.identify(request), 'events.read');
    // Keeps proxies from dropping a quiet stream, and ends one whose key has been revoked.
    const pings = setInterval(
      () =>
        void admit()
          .then(() => socket.ping())
          .catch(refuse),
      PING_MS,
    );
    try {
      await admit();
      await this.stream(socket, readQuery(StreamFilter, request.query), closed.signal, admit);
      socket.close(GOING_AWAY);
    } catch (error) {
      if (socket.readyState === socket.OPEN) refuse(error);
    } finally {
      clearInterval(pings);
    }
  }

  private async stream(
    socket: WebSocket,
    filter: StreamFilter,
    signal: AbortSignal,
    admit: () => Promise<void>,
  ): Promise<void> {
    const send = promisify<string>(socket.send.bind(socket));
    for await (const events of this.feed.follow(filter.after ? eventSequence(filter.after) : 0, signal)) {
      if (events.some(({ type }) => type === 'user.removed')) await admit();
      // Waiting for the batch to be written makes a slow reader fall behind instead of filling memory.
      await Promise.all(
        events.filter((event) => passes(event, filter)).map((event) => send(JSON.stringify(event))),
      );
    }
  }

  private closeFor(error: unknown): [code: number, reason: string] {
    if (error instanceof ApiError) return [error.status === 422 ? 4400 : 4000 + error.status, error.code];
    if (this.database.engine.classify(error)) return [4503, 'database_unavailable'];
    this.log.error('An event stream failed', { err: error });
    return [1011, 'internal_error'];
  }
}
