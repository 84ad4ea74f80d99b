import { EventEmitter } from 'node:events';
import { Injectable } from '@nestjs/common';
import { StrayErrors } from '../../concurrency/stray-errors.js';
import { Log } from '../../logging/log.js';
import { Profile } from '../../config/profile.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { BackOff } from '../intake/back-off.js';
import { RunnerSession } from '../session/runner-session.js';
import { type Assignment, Attempt } from './attempt.js';
import { RunStop } from './run-stop.js';
import { Release } from './steps/release.js';
import { TaskCopies } from './task-copies.js';
import { TaskRun } from './task-run.js';

export interface ActiveRun {
  readonly attempt: Attempt;
  /** Never rejects. */
  readonly finished: Promise<void>;
}

/** The runs in flight. */
@Injectable()
export class ActiveRuns extends EventEmitter<{ started: [Attempt] }> {
  private readonly byTask = new Map<string, ActiveRun>();
  private stopped = false;

  constructor(
    private readonly client: ControlPlaneClient,
    private readonly profile: Profile,
    private readonly session: RunnerSession,
    private readonly copies: TaskCopies,
    private readonly taskRun: TaskRun,
    private readonly release: Release,
    private readonly backOff: BackOff,
    private readonly strays: StrayErrors,
    private readonly log: Log,
  ) {
    super();
  }

  get size(): number {
    return this.byTask.size;
  }

  has(taskId: string): boolean {
    return this.byTask.has(taskId);
  }

  attempts(): Attempt[] {
    return [...this.byTask.values()].map(({ attempt }) => attempt);
  }

  /** Claims the task and starts its run. It throws the server's refusal of either. */
  async start(assignment: Assignment, { signal }: { signal?: AbortSignal } = {}): Promise<ActiveRun> {
    const attempt = await this.open(assignment, signal);
    const { task, run } = attempt;
    if (this.stopped) attempt.stop(new RunStop('drained'));
    this.emit('started', attempt);
    const finished = this.log
      .within({ task: task.publicId, run: run.id }, () => this.perform(attempt))
      .finally(() => {
        this.byTask.delete(task.id);
        attempt.emit('finished');
      });
    this.byTask.set(task.id, { attempt, finished });
    return { attempt, finished };
  }

  /** Stops every run, and any that is just being started. Each saves its work. */
  stopAll(): void {
    this.stopped = true;
    for (const attempt of this.attempts()) attempt.stop(new RunStop('drained'));
  }

  async finished(): Promise<void> {
    await Promise.all([...this.byTask.values()].map(({ finished }) => finished));
  }

  private async perform(attempt: Attempt): Promise<void> {
    this.log.info('Run started', { attempt: attempt.run.attempt });
    attempt.on('step', (step) => this.log.debug('Step', { step }));
    await this.strays.watch(
      () => this.taskRun.perform(attempt),
      () => attempt.stop(new RunStop('internal_error')),
    );
    this.log.debug('Step', { step: 'done' });
  }

  private async open(assignment: Assignment, signal?: AbortSignal): Promise<Attempt> {
    const taskId = assignment.task.id;
    const held = await this.session.claim(taskId, signal);
    const { id: claimId, fencingToken } = held.claim;
    const { signal: lease } = held.lease;
    const base = assignment.type.execution ? undefined : this.copies.fetchBase(assignment.task, lease);
    try {
      const body = { claimId, fencingToken, agentRevisionId: this.profile.agent?.revisionId };
      return new Attempt(
        assignment,
        held,
        await this.client.runs.start(taskId, body, { signal: lease }),
        base,
      );
    } catch (error) {
      this.backOff.postpone(taskId);
      await this.release.claim(held, 'run_not_started');
      throw error;
    }
  }
}
