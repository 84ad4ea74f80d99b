import { Injectable } from '@nestjs/common';
import { Settings } from '../config/settings.js';
import { ControlPlaneClient } from '../control-plane/control-plane-client.js';
import { type EventStream, MESSAGE_EVENTS, WORK_EVENTS } from '../control-plane/event-stream.js';
import type { ControlPlaneEvent } from '../protocol/events.js';
import { Intake } from './intake/intake.js';
import { RevisionWatch } from './intake/revision-watch.js';
import { ActiveRuns } from './run/active-runs.js';
import { Watchdog } from './run/watchdog.js';
import { SkillWorkers } from '../skills/skill-workers.js';

/** Lets the event stream hurry what polling would find a little later. An event is only ever a reason to ask. */
@Injectable()
export class EventRouter {
  private stream: EventStream | null = null;

  constructor(
    private readonly client: ControlPlaneClient,
    private readonly settings: Settings,
    private readonly intake: Intake,
    private readonly revision: RevisionWatch,
    private readonly runs: ActiveRuns,
    private readonly watchdog: Watchdog,
    private readonly skills: SkillWorkers,
  ) {}

  get connected(): boolean {
    return this.stream?.connected ?? false;
  }

  start(): void {
    if (!this.settings.runner.events) return;
    this.stream = this.client.events.watch({
      types: [...WORK_EVENTS, ...MESSAGE_EVENTS, 'agent.'],
      onEvent: (event) => this.follow(event),
    });
  }

  async stop(): Promise<void> {
    await this.stream?.close();
  }

  /** Null stands for whatever happened while the stream was down. */
  private follow(event: ControlPlaneEvent | null): void {
    const concerns = (prefix: string): boolean => event?.type.startsWith(prefix) ?? true;
    const isMessage = event !== null && MESSAGE_EVENTS.includes(event.type);
    if (event?.type.startsWith('agent.')) this.revision.doubt();
    if (concerns('skill.')) this.skills.wake(event);
    if (!isMessage && !event?.type.startsWith('skill.')) this.intake.wake();
    for (const attempt of this.runs.attempts()) {
      const { run, claim, lease, step } = attempt;
      const names = (...ids: string[]): boolean => !event || ids.includes(event.entityId);
      if (step === 'report' || step === 'release') continue;
      if (concerns('run.') && names(run.id, run.taskId)) void this.watchdog.askServer(attempt);
      if ((isMessage || !event) && (names(run.id, run.taskId) || event?.payload.taskId === run.taskId))
        void this.watchdog.listen(attempt);
      if (event && names(claim.id, claim.sessionId)) lease.renew();
    }
  }
}
