import { Injectable } from '@nestjs/common';
import { hasCode, messageOf } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import type { Readiness } from '../../config/readiness.js';
import { Settings } from '../../config/settings.js';
import { ControlPlaneError, reactionTo } from '../../control-plane/errors.js';
import { Recovery } from '../recovery.js';
import { ActiveRuns } from '../run/active-runs.js';
import type { Assignment } from '../run/attempt.js';
import { RunnerSession } from '../session/runner-session.js';
import { BackOff } from './back-off.js';
import { Capability } from './capability.js';
import { InterruptibleSleep } from './interruptible-sleep.js';
import { type AgentChange, REVISION_POLL_MS, RevisionWatch } from './revision-watch.js';
import { WorkQueue } from './work-queue.js';

/** Beyond the retry window. Every call of a look has a deadline, so one that takes this long will never end. */
const STUCK_AFTER_MS = 900_000;

export type IntakeEnd = 'drained' | AgentChange;

/** The loop that fills free slots from the queue. */
@Injectable()
export class Intake {
  private readonly sleep = new InterruptibleSleep();
  private readonly closing = new AbortController();
  private fault: string | null = 'The runner has yet to read the queue.';
  private lookingSince: number | null = null;

  constructor(
    private readonly queue: WorkQueue,
    private readonly capability: Capability,
    private readonly backOff: BackOff,
    private readonly revision: RevisionWatch,
    private readonly recovery: Recovery,
    private readonly session: RunnerSession,
    private readonly runs: ActiveRuns,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  /** Takes tasks until `close` is called or the Agent description changes. */
  async run(): Promise<IntakeEnd> {
    while (!this.closing.signal.aborted) {
      const change = await this.revision.change();
      if (change) return this.close(change);
      const dueAt = await this.cycle();
      await this.sleep.wait(Math.min(this.settings.runner.poll * 1000, REVISION_POLL_MS, dueAt - Date.now()));
    }
    return 'drained';
  }

  wake(): void {
    this.sleep.interrupt();
  }

  close<End extends IntakeEnd>(end: End): End {
    this.closing.abort();
    this.wake();
    return end;
  }

  readiness(): Readiness {
    const cause = this.closing.signal.aborted
      ? 'The runner is finishing its runs, and takes no more.'
      : this.fault;
    const details = { runs: this.runs.size, concurrency: this.settings.runner.concurrency };
    return { ready: cause === null, cause: cause ?? undefined, details };
  }

  stuck(): string | null {
    const limit = STUCK_AFTER_MS + this.settings.connection.retryWindow * 1000;
    const isStuck = this.lookingSince !== null && performance.now() - this.lookingSince > limit;
    return isStuck ? 'A look at the queue has not come to an end.' : null;
  }

  /** Answers when a task that waits is due. A fault ends the cycle, never the loop. */
  private async cycle(): Promise<number> {
    try {
      await this.recovery.once();
      this.lookingSince = performance.now();
      await this.session.current();
      const dueAt = await this.fillSlots();
      this.fault = null;
      return dueAt;
    } catch (error) {
      if (!this.closing.signal.aborted) this.noteFault(error);
      return Infinity;
    } finally {
      this.lookingSince = null;
    }
  }

  private async fillSlots(): Promise<number> {
    let nextDue = Infinity;
    if (!this.hasSlot()) return nextDue;
    await this.capability.refresh();
    for await (const task of this.queue.candidates(this.closing.signal)) {
      const type = this.runs.has(task.id) ? null : await this.capability.typeIfAble(task);
      if (!type) continue;
      const history = await this.backOff.historyOf(task);
      const dueAt = this.backOff.dueAt(task, type, history);
      if (dueAt > Date.now()) nextDue = Math.min(nextDue, dueAt);
      else await this.take({ task, type, history });
      if (!this.hasSlot()) break;
    }
    return nextDue;
  }

  private hasSlot(): boolean {
    return this.runs.size < this.settings.runner.concurrency && !this.closing.signal.aborted;
  }

  private async take(assignment: Assignment): Promise<void> {
    try {
      const { finished } = await this.runs.start(assignment, { signal: this.closing.signal });
      void finished.then(() => {
        this.revision.doubt();
        this.wake();
      });
    } catch (error) {
      if (hasCode(error, 'task_already_claimed')) return this.queue.noteLostRace();
      if (hasCode(error, 'not_eligible')) this.queue.noteNotEligible(assignment.task);
      if (!concernsOnlyTheTask(error)) throw error;
      this.log.debug('A task was not taken', { task: assignment.task.publicId, reason: messageOf(error) });
    }
  }

  private noteFault(error: unknown): void {
    if (reactionTo(error) === 'session_lost') this.session.live?.lease.end();
    if (hasCode(error, 'agent_revision_mismatch')) this.revision.doubt();
    const fault = `No task can be taken: ${messageOf(error)}`;
    if (fault !== this.fault) this.log.warn('No task can be taken', { reason: messageOf(error) });
    this.fault = fault;
  }
}

function concernsOnlyTheTask(error: unknown): boolean {
  if (reactionTo(error) === 'next_candidate') return true;
  const lostAtOnce = ['stale_claim', 'run_already_active', 'task_not_runnable', 'task_already_completed'];
  return error instanceof ControlPlaneError && (error.status === 404 || lostAtOnce.includes(error.code));
}
