import { Injectable } from '@nestjs/common';
import { LONGEST_TIMER_MS } from '../concurrency/timers.js';
import { Profile } from '../config/profile.js';
import { Log } from '../logging/log.js';
import type { Task } from '../protocol/tasks.js';
import { Intake, type IntakeEnd } from './intake/intake.js';
import { ActiveRuns } from './run/active-runs.js';
import type { Attempt } from './run/attempt.js';
import { SideWork } from './side-work.js';
import { SingleAttempt } from './single-attempt.js';

/** What the commands ask of a runner. */
@Injectable()
export class Runner {
  private draining = false;

  constructor(
    private readonly intake: Intake,
    private readonly runs: ActiveRuns,
    private readonly sideWork: SideWork,
    private readonly single: SingleAttempt,
    private readonly profile: Profile,
    private readonly log: Log,
  ) {}

  /** Works through the queue until it is drained or its Agent description changes. */
  async serve(): Promise<IntakeEnd> {
    this.sideWork.start();
    const end = await this.intake.run();
    this.log.info('No more tasks are taken', { cause: end, runs: this.runs.size });
    await this.sideWork.finish();
    return this.draining ? 'drained' : end;
  }

  /** Makes one attempt at the task that `reserve` answers. */
  attemptOnce(
    publicId: string | undefined,
    reserve: () => Promise<Task>,
    follow: (attempt: Attempt) => void,
  ): Promise<Attempt> {
    return this.single.make({ publicId, reserve, follow });
  }

  /** Takes no more tasks, and gives the runs in flight the profile's time to end. */
  drain(): void {
    this.draining = true;
    this.intake.close('drained');
    const { drainSeconds } = this.profile;
    if (drainSeconds !== null)
      setTimeout(() => this.stopRuns(), Math.min(drainSeconds * 1000, LONGEST_TIMER_MS)).unref();
  }

  /** Stops the runs in flight now. Each saves its work, and a merge that is being checked is given back. */
  stopRuns(): void {
    this.runs.stopAll();
    this.sideWork.interrupt();
  }
}
