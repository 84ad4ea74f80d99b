import { Injectable } from '@nestjs/common';
import { CodedError } from '../errors/errors.js';
import { Log } from '../logging/log.js';
import { Profile } from '../config/profile.js';
import { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import type { Task } from '../protocol/tasks.js';
import { EventRouter } from './event-router.js';
import { BackOff } from './intake/back-off.js';
import { Capability } from './intake/capability.js';
import { Intake, type IntakeEnd } from './intake/intake.js';
import { Recovery } from './recovery.js';
import { ActiveRuns } from './run/active-runs.js';
import type { Attempt } from './run/attempt.js';
import { RunnerSession } from './session/runner-session.js';
import { SkillWorkers } from '../skills/skill-workers.js';
import { StatusReporter } from './status/status-reporter.js';

const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** What the commands ask of a runner. */
@Injectable()
export class Runner {
  private draining = false;

  constructor(
    private readonly intake: Intake,
    private readonly runs: ActiveRuns,
    private readonly session: RunnerSession,
    private readonly recovery: Recovery,
    private readonly capability: Capability,
    private readonly backOff: BackOff,
    private readonly eventRouter: EventRouter,
    private readonly skills: SkillWorkers,
    private readonly reporter: StatusReporter,
    private readonly client: ControlPlaneClient,
    private readonly profile: Profile,
    private readonly log: Log,
  ) {}

  /** Works through the queue until it is drained or its Agent description changes. */
  async serve(): Promise<IntakeEnd> {
    this.eventRouter.start();
    this.reporter.start();
    this.skills.start({
      sessionId: async () => (await this.session.current()).id,
      busy: () => this.runs.size > 0,
      hasEvents: () => this.eventRouter.connected,
    });
    const end = await this.intake.run();
    this.log.info('No more tasks are taken', { cause: end, runs: this.runs.size });
    await Promise.all([this.runs.finished(), this.skills.stop()]);
    await this.leave();
    return this.draining ? 'drained' : end;
  }

  /** Makes one attempt at the task that `reserve` answers, whatever its history. */
  async attemptOnce(
    publicId: string | undefined,
    reserve: () => Promise<Task>,
    follow: (attempt: Attempt) => void,
  ): Promise<Attempt> {
    try {
      await this.recovery.once((task) => task.publicId === publicId);
      const obstacle = await this.capability.refresh();
      if (obstacle) throw new CodedError('not_ready', obstacle);
      const task = await reserve();
      const [type, history] = await Promise.all([
        this.client.taskTypes.get(task.typeId),
        this.backOff.historyOf(task),
      ]);
      const owed = this.backOff.isOwedElsewhere(task, history) ? null : history.owed;
      this.runs.on('started', follow);
      const { attempt, finished } = await this.runs.start({ task, type, history: { ...history, owed } });
      await finished;
      return attempt;
    } finally {
      await this.leave();
    }
  }

  /** Takes no more tasks, and gives the runs in flight the profile's time to end. */
  drain(): void {
    this.draining = true;
    this.intake.close('drained');
    const { drainSeconds } = this.profile;
    if (drainSeconds !== null)
      setTimeout(() => this.stopRuns(), Math.min(drainSeconds * 1000, LONGEST_TIMER_MS)).unref();
  }

  /** Stops the runs in flight now. Each saves its work. */
  stopRuns(): void {
    this.runs.stopAll();
  }

  private async leave(): Promise<void> {
    this.reporter.stop();
    await Promise.all([this.eventRouter.stop(), this.session.close()]);
  }
}
