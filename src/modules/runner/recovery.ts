import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { hasCode, messageOf } from '../errors/errors.js';
import { Log } from '../logging/log.js';
import { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import { ifNotFound } from '../control-plane/errors.js';
import type { JsonObject } from '../protocol/common.js';
import type { HarnessContext, RunSummary } from '../protocol/identity.js';
import type { Task } from '../protocol/tasks.js';
import { ContainedProcesses } from '../process/contained-processes.js';
import { BackOff } from './intake/back-off.js';
import { Release } from './run/steps/release.js';
import { WorkInProgress } from './run/work-in-progress.js';
import { RunnerPool } from './runner-pool.js';
import type { Lease } from './session/lease.js';
import { RunnerSession } from './session/runner-session.js';
import type { SessionRecord } from './session/session-records.js';

const REASON = 'restart_recovery';

/** How long a run with no copy here is left to the replica that has one. */
const OTHER_REPLICA_SECONDS = 120;

type TaskChoice = (task: Task) => boolean;

/** Ends, at start-up, the runs that a dead process of this principal left, and saves their work. */
@Injectable()
export class Recovery implements OnModuleDestroy {
  /** What the server said at start-up; null until recovery is done. */
  context: HarnessContext | null = null;
  private readonly abandoned: SessionRecord[] = [];
  private readonly timers: NodeJS.Timeout[] = [];

  constructor(
    private readonly client: ControlPlaneClient,
    private readonly runnerPool: RunnerPool,
    private readonly session: RunnerSession,
    private readonly processes: ContainedProcesses,
    private readonly workInProgress: WorkInProgress,
    private readonly release: Release,
    private readonly backOff: BackOff,
    private readonly log: Log,
  ) {}

  /** Does nothing once it has succeeded. */
  async once(isWanted: TaskChoice = () => true): Promise<void> {
    if (this.context) return;
    await this.processes.reap();
    const context = await this.client.identity.context({}, { retry: false });
    this.abandoned.push(...(await this.session.records(context.principal.id).abandoned()));

    const diedHere = new Set(this.abandoned.map(({ sessionId }) => sessionId));
    const alive = new Set(context.activeSessions.map(({ id }) => id).filter((id) => !diedHere.has(id)));
    const orphans = context.activeRuns.filter(({ sessionId }) => !alive.has(sessionId));
    for (const run of orphans) await this.recover(run, diedHere.has(run.sessionId), isWanted);

    const unused = context.activeClaims.filter(
      ({ id, sessionId }) => !alive.has(sessionId) && !orphans.some(({ claimId }) => claimId === id),
    );
    for (const { id } of unused) await this.client.claims.release(id, { reason: REASON });
    await this.closeAbandonedSessions();
    this.context = context;
  }

  onModuleDestroy(): void {
    this.timers.forEach(clearTimeout);
  }

  private async recover(run: RunSummary, diedHere: boolean, isWanted: TaskChoice): Promise<void> {
    const task = await this.client.tasks.get(run.taskId).catch(ifNotFound);
    if (!task || !isWanted(task)) return;
    await this.log.within({ task: task.publicId, run: run.id }, async () => {
      if (this.runnerPool.has(task.publicId)) return this.saveAndEnd(task, run);
      if (diedHere || !this.runnerPool.config) return this.end(run, null);
      this.backOff.postpone(task.id, OTHER_REPLICA_SECONDS);
      const endLater = (): void =>
        void this.end(run, null).catch((error: unknown) =>
          this.log.warn('An interrupted run could not be ended', { reason: messageOf(error) }),
        );
      this.timers.push(setTimeout(endLater, OTHER_REPLICA_SECONDS * 1000));
    });
  }

  private async saveAndEnd(task: Task, run: RunSummary): Promise<void> {
    this.log.debug('An interrupted run is being saved');
    const held = await this.holdAgain(task, run);
    try {
      await this.end(run, await this.workInProgress.saveInterrupted(task, REASON, held?.lease ?? null));
    } finally {
      if (held) await this.release.claim(held, REASON);
    }
  }

  /** Only the holder of a claim pushes. That is the dead process's claim while it lasts, else a new one. */
  private async holdAgain(
    task: Task,
    { claimId }: RunSummary,
  ): Promise<{ claim: { id: string }; lease: Lease } | null> {
    try {
      await this.client.claims.heartbeat(claimId, {}, { retry: false });
      return { claim: { id: claimId }, lease: this.session.keepClaim(claimId) };
    } catch {
      return task.systemStatusCategory === 'active' ? this.session.claim(task.id).catch(() => null) : null;
    }
  }

  private async end(run: RunSummary, workspace: JsonObject | null): Promise<void> {
    const output = {
      code: REASON,
      reason: 'The runner was restarted during this run.',
      ...(workspace && { workspace }),
    };
    try {
      await this.client.runs.fail(run.id, { failureReason: REASON, output });
      await this.client.claims.release(run.claimId, { reason: REASON });
      this.log.info('An interrupted run was ended');
    } catch (error) {
      if (!hasCode(error, 'run_not_active')) throw error;
    }
  }

  private async closeAbandonedSessions(): Promise<void> {
    for (const record of [...this.abandoned]) {
      await this.client.sessions.close(record.sessionId).catch((error: unknown) => {
        if (!hasCode(error, 'not_found', 'session_expired', 'session_not_active')) throw error;
      });
      await record.remove();
      this.abandoned.shift();
    }
  }
}
