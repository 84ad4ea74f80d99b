import { Injectable } from '@nestjs/common';
import { SingleFlight } from '../../concurrency/single-flight.js';
import { messageOf } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import { Settings } from '../../config/settings.js';
import { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import type { Attempt } from './attempt.js';
import { IdleTimer } from './idle-timer.js';
import { RunStop } from './run-stop.js';
import { Steering } from './steering.js';

const LONGEST_PERIOD_SECONDS = 30;
/** A person who steers is waiting, and the runner may have no event stream. */
const LONGEST_LISTENING_SECONDS = 5;

/** Stops a run that someone has cancelled, or whose agent has gone quiet, and passes on what people say to it. */
@Injectable()
export class Watchdog {
  constructor(
    private readonly client: ControlPlaneClient,
    private readonly steering: Steering,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  /** Watches until the returned function is called. */
  watch(attempt: Attempt): () => void {
    this.steering.open(attempt);
    const quiet = new IdleTimer(attempt);
    const asking = new SingleFlight<unknown>();
    const period = Math.min(this.settings.runner.controlPoll, LONGEST_PERIOD_SECONDS) * 1000;
    const timer = setInterval(() => {
      void asking.run(() => this.askServer(attempt));
      if (!attempt.signal.aborted) this.judge(attempt, quiet);
    }, period);
    const listening = setInterval(
      () => void asking.run(() => this.listen(attempt), 'messages'),
      Math.min(period, LONGEST_LISTENING_SECONDS * 1000),
    );
    return () => [timer, listening].forEach((each) => clearInterval(each));
  }

  /** A run that is stopping takes in nothing more: the next one reads it. */
  async listen(attempt: Attempt): Promise<void> {
    if (!attempt.signal.aborted) await this.steering.look(attempt);
  }

  /** Stops the attempt if the server says so, and answers that stop. A failed read stops nothing. */
  async askServer(attempt: Attempt): Promise<RunStop | null> {
    const { lease, run } = attempt;
    try {
      const { status, cancelRequestedAt } = await this.client.runs.get(run.id, {
        signal: lease.signal,
        retry: false,
      });
      if (status === 'running' && !cancelRequestedAt) return null;
      const stop = new RunStop(status === 'running' ? 'cancel_requested' : 'run_ended');
      if (status === 'running') attempt.stop(stop);
      else lease.lose(stop);
      return stop;
    } catch (error) {
      this.log.debug('The run could not be read', { reason: messageOf(error) });
      return null;
    }
  }

  private judge(attempt: Attempt, quiet: IdleTimer): void {
    const { stallWarn, stallStop, actionMax } = this.settings.runner;
    const seconds = quiet.seconds();
    const stop = stallStop > 0 && seconds >= (quiet.callOpen ? Math.max(stallStop, actionMax) : stallStop);
    if (!quiet.reported && (stop || (stallWarn > 0 && seconds >= stallWarn))) {
      quiet.reported = true;
      attempt.pending.push(this.reportStall(attempt, Math.round(seconds), quiet.callOpen));
    }
    if (stop) attempt.stop(new RunStop('no_progress'));
  }

  private async reportStall(
    { run, lease: { signal } }: Attempt,
    idleSeconds: number,
    actionRunning: boolean,
  ): Promise<void> {
    this.log.warn('The run is quiet', { idleSeconds });
    try {
      const last = (await this.client.runs.actions(run.id, {}, { signal })).items.at(-1);
      const lastAction = last
        ? { seq: last.seq, action: last.action, status: last.status, startedAt: last.startedAt }
        : null;
      const data = { idleSeconds, lastAction, ...(actionRunning && { actionRunning }) };
      await this.client.runs.checkpoint(run.id, { kind: 'stall', data }, { signal });
    } catch (error) {
      this.log.debug('The stall could not be reported', { reason: messageOf(error) });
    }
  }
}
