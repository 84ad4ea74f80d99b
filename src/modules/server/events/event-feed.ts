import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { Log } from '../../logging/log.js';
import type { ControlPlaneEvent } from '../../protocol/events.js';
import { Database } from '../store/database.js';
import { readEvents } from './event-log.js';

const BATCH = 200;
const POLL_MS = 1000;

/** Follows the event log for any number of readers. Readers at the same place share one query. */
@Injectable()
export class EventFeed implements OnModuleDestroy {
  private readonly waiting = new Set<() => void>();
  private readonly reads = new Map<number, Promise<ControlPlaneEvent[]>>();
  private readonly closing = new AbortController();
  /** Rises whenever there may be new events. */
  private round = 0;

  constructor(
    private readonly database: Database,
    private readonly log: Log,
  ) {
    // After the answer to the request that committed.
    database.commits.on('events', () => setImmediate(() => this.wake()));
  }

  /** Every event after the sequence number, in order and in batches, until `signal` or the server's end. */
  async *follow(after: number, signal: AbortSignal): AsyncGenerator<readonly ControlPlaneEvent[]> {
    await this.listen();
    while (!signal.aborted && !this.closing.signal.aborted) {
      const round = this.round;
      const events = await this.read(after);
      after = events.at(-1)?.sequence ?? after;
      if (events.length > 0) yield events;
      if (events.length < BATCH && round === this.round) {
        await new Promise<void>((resolve) => this.waiting.add(resolve));
      }
    }
  }

  /** Finds what another process wrote to SQLite, and what PostgreSQL could not announce. */
  @Interval(POLL_MS)
  async poll(): Promise<void> {
    if (this.waiting.size > 0) await this.listen();
    this.wake();
  }

  onModuleDestroy(): void {
    this.closing.abort();
    this.wake();
  }

  private async listen(): Promise<void> {
    if (this.closing.signal.aborted) return;
    await this.database.engine
      .listen(() => this.wake())
      .catch((err: unknown) => this.log.debug('Cannot listen for events; polling instead', { err }));
  }

  private read(after: number): Promise<ControlPlaneEvent[]> {
    const read =
      this.reads.get(after) ??
      readEvents(this.database.view(), { after, limit: BATCH }).finally(() => this.reads.delete(after));
    this.reads.set(after, read);
    return read;
  }

  private wake(): void {
    this.round++;
    this.reads.clear();
    for (const resume of this.waiting) resume();
    this.waiting.clear();
  }
}
