import { Injectable } from '@nestjs/common';
import { SkillWorkers } from '../skills/skill-workers.js';
import { EventRouter } from './event-router.js';
import { ActiveRuns } from './run/active-runs.js';
import { RunnerSession } from './session/runner-session.js';
import { SetupAhead } from './setup-ahead.js';
import { StatusReporter } from './status/status-reporter.js';

/** What a serving runner does beside its tasks: it follows events, reports its status, executes skills and prepares spares. */
@Injectable()
export class SideWork {
  constructor(
    private readonly eventRouter: EventRouter,
    private readonly reporter: StatusReporter,
    private readonly skills: SkillWorkers,
    private readonly setupAhead: SetupAhead,
    private readonly session: RunnerSession,
    private readonly runs: ActiveRuns,
  ) {}

  start(): void {
    this.eventRouter.start();
    this.reporter.start();
    this.setupAhead.start();
    this.skills.start({
      sessionId: async () => (await this.session.current()).id,
      busy: () => this.runs.size > 0,
      hasEvents: () => this.eventRouter.connected,
    });
  }

  interrupt(): void {
    this.skills.interrupt();
  }

  /** Takes no more skill calls, and closes the session once those and the runs in flight have ended. */
  async finish(): Promise<void> {
    await Promise.all([this.runs.finished(), this.skills.stop(), this.setupAhead.stop()]);
    this.reporter.stop();
    await Promise.all([this.eventRouter.stop(), this.session.close()]);
  }
}
