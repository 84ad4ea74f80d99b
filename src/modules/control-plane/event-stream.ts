import { setTimeout as sleep } from 'node:timers/promises';
import type { WebSocket } from 'ws';
import { messageOf } from '../errors/errors.js';
import type { ApiCaller } from './http/api-caller.js';
import { encodeQuery } from './http/encoding.js';
import type { ControlPlaneEvent, EventFilter } from '../protocol/events.js';
import type { HarnessContext } from '../protocol/identity.js';

const SHORTEST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 30_000;
const PING_MS = 30_000;

/** The server refuses either the upgrade, with a status, or the open socket, with 4000 plus that status. */
const NOT_OFFERED = [403, 404, 405, 426, 501];

/** The events after which there may be work to take or a run or a skill to stop. */
export const WORK_EVENTS: readonly string[] = [
  'task.created',
  'task.updated',
  'task.completed',
  'task.verification_failed',
  'claim.released',
  'claim.expired',
  'session.expired',
  'approval.',
  'skill.invocation_requested',
  'skill.invocation_cancelled',
  'run.cancel_requested',
  'run.cancelled',
];

/** Someone has said something to a task or a run. The built-in server and Taimen name these differently. */
export const MESSAGE_EVENTS: readonly string[] = [
  'comment.created',
  'run.control_accepted',
  'task.comment_added',
  'task.comment_edited',
  'run.control_message.accepted',
];

export interface Watch extends EventFilter {
  /** Default: now. */
  readonly after?: string;
  /** A reason to poll. It gets null on each connect, since something may have happened before. Events may repeat. */
  readonly onEvent: (event: ControlPlaneEvent | null) => void;
}

/** The event WebSocket, reconnecting from the last event seen. */
export class EventStream {
  connected = false;
  private cursor: string | undefined;
  private readonly closing = new AbortController();
  private readonly finished: Promise<void>;

  constructor(
    private readonly api: ApiCaller,
    private readonly watch: Watch,
  ) {
    this.cursor = watch.after;
    this.finished = this.follow();
  }

  close(): Promise<void> {
    this.closing.abort();
    return this.finished;
  }

  private async follow(): Promise<void> {
    const { signal } = this.closing;
    const { log } = this.api.connection;
    for (let pause = SHORTEST_PAUSE_MS; !signal.aborted; pause = Math.min(pause * 2, LONGEST_PAUSE_MS)) {
      const startedAt = Date.now();
      const status = await this.connect().catch((error) =>
        log?.debug(`No event stream: ${messageOf(error)}`),
      );
      if (status && NOT_OFFERED.includes(status))
        return log?.debug('The event stream is not offered; polling goes on alone.');
      if (status === 400) this.cursor = undefined;
      if (Date.now() - startedAt > LONGEST_PAUSE_MS) pause = SHORTEST_PAUSE_MS;
      await sleep(pause, undefined, { signal }).catch(() => undefined);
    }
  }

  /** Resolves when the connection ends, with the status of a refusal if there was one. */
  private async connect(): Promise<number | undefined> {
    const { signal } = this.closing;
    const { server, transport, credential } = this.api.connection;
    const { WebSocket } = await import('ws');
    this.cursor ??= (
      await this.api.get<HarnessContext>('/harness/context', {}, { signal, retry: false })
    ).eventCursor;
    const token = await credential.token(signal);
    signal.throwIfAborted();

    const { types, workspaceId } = this.watch;
    const url = new URL(
      `${server}/api/v1/events/ws${encodeQuery({ after: this.cursor, types, workspaceId })}`,
    );
    const socket = new WebSocket(url, {
      ...transport.routeTo(url).options,
      headers: { authorization: `Bearer ${token}` },
      handshakeTimeout: PING_MS,
      maxPayload: 4 << 20,
    });
    const status = await this.listen(socket);
    if (status === 401) credential.discard(token);
    return status;
  }

  private listen(socket: WebSocket): Promise<number | undefined> {
    const end = (): void => socket.terminate();
    let refusal: number | undefined;
    let answered = true;
    // A connection that a gateway dropped in silence would otherwise look open for ever.
    const pings = setInterval(() => {
      if (!answered || !this.connected) return end();
      answered = false;
      socket.ping();
    }, PING_MS);
    this.closing.signal.addEventListener('abort', end);

    return new Promise((resolve) => {
      socket.on('open', () => {
        this.connected = true;
        this.notify(null);
      });
      socket.on('pong', () => (answered = true));
      socket.on('message', (frame: Buffer) => this.notify(frame));
      socket.on('unexpected-response', (_request, response) => {
        refusal = response.statusCode;
        end();
      });
      socket.on('error', (error) =>
        this.api.connection.log?.debug(`The event stream broke: ${error.message}`),
      );
      socket.on('close', (code) => {
        this.connected = false;
        clearInterval(pings);
        this.closing.signal.removeEventListener('abort', end);
        resolve(code >= 4000 ? code - 4000 : refusal);
      });
    });
  }

  private notify(frame: Buffer | null): void {
    try {
      const event = frame && (JSON.parse(frame.toString()) as ControlPlaneEvent);
      this.cursor = event?.cursor ?? this.cursor;
      this.watch.onEvent(event);
    } catch (error) {
      this.api.connection.log?.warn('An event was not handled.', { err: error });
    }
  }
}
