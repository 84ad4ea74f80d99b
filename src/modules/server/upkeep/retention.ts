import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { DAY_SECONDS } from '../../concurrency/timers.js';
import { Settings } from '../../config/settings.js';
import { after } from '../clock.js';
import { newestSequence } from '../events/event-log.js';
import { Database } from '../store/database.js';
import { INTERNAL } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

const ROWS = 1000;
const LARGE_ROWS = 20;

/** Each of these deletes one batch, and answers whether it found any. */
type Purge = (uow: UnitOfWork, cutOff: string) => Promise<boolean>;

const idempotencyKeys: Purge = async ({ sql, now }) => {
  const old = sql.selectFrom('idempotencyKeys').select('key').where('expiresAt', '<', now).limit(ROWS);
  return (
    (await sql.deleteFrom('idempotencyKeys').where('key', 'in', old).executeTakeFirstOrThrow())
      .numDeletedRows > 0
  );
};

/** The newest event stays, so that SQLite never gives out its number again. */
const events: Purge = async (uow, cutOff) => {
  const oldest = uow.sql.selectFrom('events').select('serial').orderBy('serial').limit(ROWS);
  const { numDeletedRows } = await uow.sql
    .deleteFrom('events')
    .where('serial', 'in', oldest)
    .where('serial', '<', await newestSequence(uow))
    .where('occurredAt', '<', cutOff)
    .executeTakeFirstOrThrow();
  return numDeletedRows > 0;
};

const transcripts: Purge = async (uow, cutOff) => {
  const old = await uow.artifacts.all(
    {},
    {
      narrow: (query) => query.where('purgeableSince', '<', cutOff).orderBy('purgeableSince'),
      oldestFirst: true,
      limit: LARGE_ROWS,
    },
  );
  for (const artifact of old) {
    await uow.artifacts.update(artifact, {
      contentState: 'purged',
      [INTERNAL]: { uploadId: null, inlineBytes: 0 },
    });
    await uow.sql.deleteFrom('artifactBodies').where('id', '=', artifact.id).execute();
  }
  return old.length > 0;
};

const conversations: Purge = async ({ sql }, cutOff) => {
  const old = sql.selectFrom('conversations').select('serial').where('createdAt', '<', cutOff).limit(ROWS);
  const { numDeletedRows } = await sql
    .deleteFrom('conversations')
    .where('serial', 'in', old)
    .executeTakeFirstOrThrow();
  return numDeletedRows > 0;
};

/** A day's margin keeps this clear of a request that uses the upload in its last moment. */
const unusedUploads: Purge = async ({ sql, now }) => {
  const upload = await sql
    .selectFrom('uploads')
    .select('id')
    .where('expiresAt', '<', after(now, -DAY_SECONDS))
    .limit(1)
    .executeTakeFirst();
  if (!upload) return false;
  await sql.deleteFrom('uploadChunks').where('uploadId', '=', upload.id).execute();
  await sql.deleteFrom('uploads').where('id', '=', upload.id).execute();
  return true;
};

/** Deletes what is past its time, in transactions short enough for requests to pass between them. */
@Injectable()
export class Retention {
  constructor(
    private readonly database: Database,
    private readonly settings: Settings,
  ) {}

  async sweep(signal?: AbortSignal): Promise<void> {
    const cutOff = after(this.database.view().now, -this.settings.host.keepDays * DAY_SECONDS);
    for (const purge of [idempotencyKeys, events, transcripts, conversations, unusedUploads]) {
      while (!signal?.aborted && (await this.database.transact((uow) => purge(uow, cutOff))))
        await setImmediate();
    }
  }
}
