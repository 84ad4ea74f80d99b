import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { after } from '../clock.js';
import { endClaim } from '../leases/claims.js';
import { isLive } from '../leases/lease.js';
import { endSession } from '../leases/sessions.js';
import { Verifier } from '../review/verifier.js';
import { InvocationLeases } from '../skills/invocation-leases.js';
import { Database } from '../store/database.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

/** No runner could take a call while the server was down, so each gets this long after a start. */
const RECONNECT_SECONDS = 60;

async function expireSession(uow: UnitOfWork, id: string): Promise<void> {
  const session = await uow.sessions.lock(id);
  if (!isLive(uow, session)) await endSession(uow, session, 'stale');
}

async function expireClaim(uow: UnitOfWork, id: string): Promise<void> {
  const [claim, task] = await uow.underTask(uow.claims, id);
  if (!isLive(uow, claim)) await endClaim(uow, task, claim, 'stale', 'expired');
}

/** Ends what has outlived its lease. Each is judged again under its lock, so any number of servers may sweep. */
@Injectable()
export class Expiry {
  private readonly startedAt: string;

  constructor(
    private readonly database: Database,
    private readonly invocations: InvocationLeases,
    private readonly verifier: Verifier,
  ) {
    this.startedAt = database.view().now;
  }

  async sweep(): Promise<void> {
    const { sql, now } = this.database.view();
    await this.each(
      sql.selectFrom('sessions').select('id').where('status', '=', 'active').where('expiresAt', '<=', now),
      expireSession,
    );
    await this.each(sql.selectFrom('claims').select('id').where('activeUntil', '<=', now), expireClaim);
    await this.each(
      sql.selectFrom('invocations').select('id').where('leaseExpiresAt', '<=', now),
      (uow, id) => this.invocations.expire(uow, id),
    );
    if (now < after(this.startedAt, RECONNECT_SECONDS)) return;
    await this.each(sql.selectFrom('verifications').select('id').where('nextCheckAt', '<=', now), (uow, id) =>
      this.verifier.timeOut(uow, id),
    );
  }

  private async each(
    due: { execute(): Promise<{ id: string }[]> },
    end: (uow: UnitOfWork, id: string) => Promise<void>,
  ): Promise<void> {
    for (const { id } of await due.execute()) {
      await this.database.transact((uow) => end(uow, id));
      // SQLite answers without leaving the event loop, so requests are let in here.
      await setImmediate();
    }
  }
}
