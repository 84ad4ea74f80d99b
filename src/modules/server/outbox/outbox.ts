import { randomUUID } from 'node:crypto';
import { EventEmitter } from 'node:events';
import { Injectable } from '@nestjs/common';
import { sql } from 'kysely';
import { after } from '../clock.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

export interface NewMessage {
  /** Chooses the handler. */
  readonly kind: string;
  /** A message replaces a waiting one with the same kind and key. If that one is being sent, it is sent again. */
  readonly key?: string;
  /** Any JSON data. */
  readonly payload: object;
  readonly delaySeconds?: number;
  /** It does not overtake an earlier message of its kind that is delayed, only one that has failed. */
  readonly inOrder?: boolean;
}

/** Holds each call to the outside, from the transaction that causes it until `OutboxWorker` has made it. */
@Injectable()
export class Outbox {
  readonly changes = new EventEmitter<{ added: [] }>();

  async add(
    uow: UnitOfWork,
    { kind, key = randomUUID(), payload, delaySeconds = 0, inOrder = false }: NewMessage,
  ): Promise<void> {
    const soonest = after(uow.now, delaySeconds);
    const message = {
      payload: JSON.stringify(payload),
      revision: randomUUID(),
      dueAt: (inOrder && (await lastDelayed(uow, kind, soonest))) || soonest,
    };
    // One that is due keeps its place, or frequent changes would put it off for ever.
    const dueAt = sql<string>`case when outbox."dueAt" <= ${uow.now} and ${sql.lit(delaySeconds)} = 0
      then outbox."dueAt" else ${message.dueAt} end`;
    await uow.sql
      .insertInto('outbox')
      .values({ kind, key, ...message, failures: 0, createdAt: uow.now })
      .onConflict((waiting) => waiting.columns(['kind', 'key']).doUpdateSet({ ...message, dueAt }))
      .execute();
    this.changes.emit('added');
  }

  /** Ends the wait of the messages that have failed, for a caller who knows that their receiver is back. */
  async retryNow(uow: UnitOfWork, kind: string): Promise<void> {
    await uow.sql
      .updateTable('outbox')
      .set({ dueAt: uow.now })
      .where('kind', '=', kind)
      .where('failures', '>', 0)
      .execute();
  }
}

async function lastDelayed({ sql }: UnitOfWork, kind: string, beyond: string): Promise<string | undefined> {
  const delayed = sql.selectFrom('outbox').select('dueAt').where('kind', '=', kind).where('failures', '=', 0);
  return (await delayed.where('dueAt', '>', beyond).orderBy('dueAt', 'desc').limit(1).executeTakeFirst())
    ?.dueAt;
}
