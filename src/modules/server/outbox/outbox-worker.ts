import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import type { Selectable } from 'kysely';
import pTimeout from 'p-timeout';
import { SingleFlight } from '../../concurrency/single-flight.js';
import { messageOf } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import { after } from '../clock.js';
import { Database } from '../store/database.js';
import { JobLeases } from '../store/job-leases.js';
import type { Schema } from '../store/schema.js';
import { Outbox } from './outbox.js';

const LONGEST_WAIT_SECONDS = 300;
/** Lets the transaction that added a message commit first. */
const WAKE_MS = 20;
const CLOSING_MS = 3000;

type Row = Selectable<Schema['outbox']>;

export interface Delivery {
  /** The same on every try. */
  readonly key: string;
  readonly createdAt: string;
  readonly failures: number;
  /** Aborts when the server stops. */
  readonly signal: AbortSignal;
  /** Throws if another server has taken over. */
  readonly confirm: () => Promise<void>;
}

/**
 * Returning ends the message. Throwing has it tried again, no sooner than the error's `retryAt` if it has one.
 * A kill can repeat a call that was made, so a handler must be safe to repeat.
 */
export type Handler<Payload> = (payload: Payload, delivery: Delivery) => Promise<void>;

/** Sends the outbox: each kind one message at a time, on one server at a time, and kinds side by side. */
@Injectable()
export class OutboxWorker implements OnModuleDestroy {
  private readonly handlers = new Map<string, Handler<never>>();
  private readonly sending = new SingleFlight();
  private readonly closing = new AbortController();

  constructor(
    private readonly database: Database,
    private readonly leases: JobLeases,
    private readonly log: Log,
    outbox: Outbox,
  ) {
    outbox.changes.on('added', () => setTimeout(() => void this.sendDue(), WAKE_MS).unref());
  }

  /** A kind that has no handler here is left to the other servers. */
  handle<Payload>(kind: string, handler: Handler<Payload>): void {
    this.handlers.set(kind, handler);
  }

  @Interval(1000)
  async sendDue(): Promise<void> {
    const kinds = [...this.handlers].map(([kind, handler]) =>
      this.sending.run(
        () =>
          this.send(kind, handler).catch((err: unknown) =>
            this.log.debug('The outbox is not being sent', { err }),
          ),
        kind,
      ),
    );
    await Promise.all(kinds);
  }

  /** What is cut short stays in the outbox. */
  async onModuleDestroy(): Promise<void> {
    this.closing.abort();
    await pTimeout(this.sending.settled(), { milliseconds: CLOSING_MS, message: false });
  }

  private async send(kind: string, handler: Handler<never>): Promise<void> {
    if (!(await this.next(kind))) return;
    await this.leases.runAlone(`outbox ${kind}`, async (confirm) => {
      for (let row = await this.next(kind); row; row = await this.next(kind)) {
        await confirm();
        const { key, createdAt, failures } = row;
        const delivery = { key, createdAt, failures, signal: this.closing.signal, confirm };
        try {
          await handler(JSON.parse(row.payload) as never, delivery);
          await this.remove(row);
        } catch (error) {
          if (!this.closing.signal.aborted) await this.postpone(row, error);
        }
      }
    });
  }

  private async next(kind: string): Promise<Row | undefined> {
    if (this.closing.signal.aborted) return undefined;
    const { sql, now } = this.database.view();
    const due = sql.selectFrom('outbox').selectAll().where('kind', '=', kind).where('dueAt', '<=', now);
    return due.orderBy('dueAt').orderBy('serial').limit(1).executeTakeFirst();
  }

  private remove({ serial, revision }: Row): Promise<void> {
    return this.database.transact(async ({ sql, now }) => {
      await sql.deleteFrom('outbox').where('serial', '=', serial).where('revision', '=', revision).execute();
      // One that was replaced on its way goes to the end of the line.
      const replaced = sql.updateTable('outbox').where('serial', '=', serial);
      await replaced.set({ failures: 0 }).execute();
      await replaced.set({ dueAt: now }).where('dueAt', '<', now).execute();
    });
  }

  private async postpone({ serial, kind, failures }: Row, error: unknown): Promise<void> {
    const { retryAt } = Object(error) as { retryAt?: unknown };
    const backOff = after(this.database.view().now, Math.min(2 ** failures, LONGEST_WAIT_SECONDS));
    const dueAt = retryAt instanceof Date && retryAt > new Date(backOff) ? retryAt.toISOString() : backOff;
    const facts = { kind, cause: messageOf(error), nextTry: dueAt };
    this.log[failures === 0 ? 'warn' : 'debug']('A call to the outside failed, and will be repeated', facts);
    await this.database.transact(({ sql }) =>
      sql
        .updateTable('outbox')
        .set({ dueAt, failures: failures + 1 })
        .where('serial', '=', serial)
        .execute(),
    );
  }
}
