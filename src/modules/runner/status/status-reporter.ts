import { hostname } from 'node:os';
import { Injectable } from '@nestjs/common';
import { messageOf } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import { Profile } from '../../config/profile.js';
import { Settings } from '../../config/settings.js';
import { VERSION } from '../../config/version.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { Recovery } from '../recovery.js';
import { ActiveRuns } from '../run/active-runs.js';
import { RunnerSession } from '../session/runner-session.js';
import { RunnerStatus } from './runner-status.js';

const PERIOD_MS = 15_000;
/** A runner that has just started or recovered should not be shown as in trouble for long. */
const NOT_READY_MS = 3000;
/** Steps that follow each other faster than this make one report. */
const SOON_MS = 400;

/** Tells a Control Plane that grants `runners.report` how this runner is doing. No run depends on it. */
@Injectable()
export class StatusReporter {
  private timer: NodeJS.Timeout | undefined;
  private dueAt: number | null = null;

  constructor(
    private readonly client: ControlPlaneClient,
    private readonly status: RunnerStatus,
    private readonly runs: ActiveRuns,
    private readonly session: RunnerSession,
    private readonly recovery: Recovery,
    private readonly profile: Profile,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  start(): void {
    const soon = (): void => this.schedule(SOON_MS);
    this.runs.on('started', (attempt) => attempt.on('step', soon).on('finished', soon));
    this.dueAt = Infinity;
    soon();
  }

  stop(): void {
    this.dueAt = null;
    clearTimeout(this.timer);
  }

  private schedule(milliseconds: number): void {
    if (this.dueAt === null || this.dueAt <= Date.now() + milliseconds) return;
    this.dueAt = Date.now() + milliseconds;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.report(), milliseconds);
  }

  private async report(): Promise<void> {
    const { context } = this.recovery;
    const session = this.session.live;
    if (context && !context.permissions.includes('runners.report')) return this.stop();
    this.dueAt = Infinity;
    this.schedule(context && session ? PERIOD_MS : SOON_MS);
    if (!context || !session) return;
    const status = this.describe();
    if (!status.ready) this.schedule(NOT_READY_MS);
    await this.client
      .ext('PUT', `/runners/${session.id}`, status, { portable: true, retry: false })
      .catch((error: unknown) =>
        this.log.debug('The status could not be reported', { reason: messageOf(error) }),
      );
  }

  private describe(): { ready: boolean; [field: string]: unknown } {
    const checks = this.status.readiness();
    return {
      name: hostname(),
      pid: process.pid,
      version: VERSION,
      agent: this.profile.agent?.key ?? null,
      adapter: this.profile.executor.kind,
      concurrency: this.settings.runner.concurrency,
      runs: this.runs.attempts().map(({ task, run, step }) => ({
        task: task.publicId,
        runId: run.id,
        step,
        startedAt: run.startedAt,
      })),
      ready: Object.values(checks).every(({ ready }) => ready),
      checks,
    };
  }
}
