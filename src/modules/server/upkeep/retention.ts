import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { DAY_SECONDS } from '../../concurrency/timers.js';
import { Settings } from '../../config/settings.js';
import { after } from '../clock.js';
import { Database } from '../store/database.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { tracesOfFinishedTasks, transcriptsOfNoTask } from './finished-tasks.js';
import { oldEvents } from './old-events.js';

const ROWS = 1000;

/** Each of these deletes one batch, and answers whether there may be more. */
type Purge = (uow: UnitOfWork, cutOff: string) => Promise<boolean>;

const idempotencyKeys: Purge = async ({ sql, now }) => {
  const old = sql.selectFrom('idempotencyKeys').select('key').where('expiresAt', '<', now).limit(ROWS);
  return (
    (await sql.deleteFrom('idempotencyKeys').where('key', 'in', old).executeTakeFirstOrThrow())
      .numDeletedRows > 0
  );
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
    const purges = [idempotencyKeys, oldEvents(), tracesOfFinishedTasks, transcriptsOfNoTask, unusedUploads];
    for (const purge of purges) {
      while (!signal?.aborted && (await this.database.transact((uow) => purge(uow, cutOff))))
        await setImmediate();
    }
  }
}
