import { setImmediate } from 'node:timers/promises';
import { Injectable } from '@nestjs/common';
import { after } from '../clock.js';
import { endClaim } from '../leases/claims.js';
import { isLive } from '../leases/lease.js';
import { endSession } from '../leases/sessions.js';
import { isAbandoned } from '../leases/silence.js';
import { Verifier } from '../review/verifier.js';
import { endRun } from '../runs/runs.js';
import { InvocationLeases } from '../skills/invocation-leases.js';
import { isLeaseOver } from '../skills/invocations.js';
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

async function lostCalls(view: UnitOfWork): Promise<{ id: string }[]> {
  const running = await view.invocations.all({ status: 'running' });
  const isOver = await Promise.all(running.map((call) => isLeaseOver(view, call)));
  return running.filter((_, place) => isOver[place]);
}

/** A runner that is gone will never confirm the stop. */
async function endCancelledRun(uow: UnitOfWork, id: string): Promise<void> {
  const [run, locked] = await uow.underTask(uow.runs, id);
  if (run.status !== 'running' || locked.status !== 'cancelled' || !(await isAbandoned(uow, run))) return;
  const { task } = await endClaim(uow, locked, await uow.claims.get(run.claimId), 'stale', 'expired');
  await endRun(uow, { run, task }, 'cancelled', {
    failureReason: 'The task was cancelled, and its runner is silent.',
  });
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
    const view = this.database.view();
    const { sql, now } = view;
    await this.each(
      sql.selectFrom('sessions').select('id').where('status', '=', 'active').where('expiresAt', '<=', now),
      expireSession,
    );
    await this.each(sql.selectFrom('claims').select('id').where('activeUntil', '<=', now), expireClaim);
    await this.each({ execute: () => lostCalls(view) }, (uow, id) => this.invocations.expire(uow, id));
    if (now < after(this.startedAt, RECONNECT_SECONDS)) return;
    await this.each(sql.selectFrom('verifications').select('id').where('nextCheckAt', '<=', now), (uow, id) =>
      this.verifier.timeOut(uow, id),
    );
    const stopping = sql
      .selectFrom('runs')
      .select('id')
      .where('status', '=', 'running')
      .where((run) =>
        run.exists(
          run
            .selectFrom('tasks')
            .select('tasks.id')
            .whereRef('tasks.id', '=', 'runs.taskId')
            .where('tasks.status', '=', 'cancelled'),
        ),
      );
    await this.each(stopping, endCancelledRun);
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
