import { randomUUID } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { after } from '../clock.js';
import { Database } from './database.js';

/** How long the others wait for a server that was killed in the middle of a job. */
const LEASE_SECONDS = 10;
const RENEW_MS = 2500;

/** Lets one server at a time do a background job that is too long for a transaction. */
@Injectable()
export class JobLeases {
  constructor(private readonly database: Database) {}

  /**
   * Does nothing while another server has the job. A stalled server can lose its lease, so `job` awaits
   * `confirm`, which throws then, before each step that must not be taken twice.
   */
  async runAlone(name: string, job: (confirm: () => Promise<void>) => Promise<void>): Promise<void> {
    const holder = randomUUID();
    if (!(await this.take(name, holder))) return;
    const confirm = async (): Promise<void> => {
      if (!(await this.renew(name, holder)))
        throw new Error(`Another server has taken over the job ${name}.`);
    };
    // A renewal that fails shows at the next `confirm`.
    const timer = setInterval(() => void confirm().catch(() => undefined), RENEW_MS);
    try {
      await job(confirm);
    } finally {
      clearInterval(timer);
      await this.database.transact(({ sql }) =>
        sql.deleteFrom('jobLeases').where('name', '=', name).where('holder', '=', holder).execute(),
      );
    }
  }

  private take(name: string, holder: string): Promise<object | undefined> {
    return this.database.transact(({ sql, now }) => {
      const lease = { holder, expiresAt: after(now, LEASE_SECONDS) };
      return sql
        .insertInto('jobLeases')
        .values({ name, ...lease })
        .onConflict((held) => held.column('name').doUpdateSet(lease).where('jobLeases.expiresAt', '<=', now))
        .returning('name')
        .executeTakeFirst();
    });
  }

  private renew(name: string, holder: string): Promise<object | undefined> {
    return this.database.transact(({ sql, now }) =>
      sql
        .updateTable('jobLeases')
        .set({ expiresAt: after(now, LEASE_SECONDS) })
        .where('name', '=', name)
        .where('holder', '=', holder)
        .returning('name')
        .executeTakeFirst(),
    );
  }
}
