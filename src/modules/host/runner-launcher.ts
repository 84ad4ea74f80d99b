import { Injectable } from '@nestjs/common';
import { ModuleRef } from '@nestjs/core';
import { protectProfile } from '../config/redaction.js';
import { Git } from '../git/git.js';
import { HealthBoard } from '../health/health-board.js';
import { Log } from '../logging/log.js';
import { Redactor } from '../portability/redactor.js';
import { Secrets } from '../portability/secrets.js';
import { ContainedProcesses } from '../process/contained-processes.js';
import { Runner } from '../runner/runner.js';
import { RunnerModule } from '../runner/runner.module.js';
import { RunnerStatus } from '../runner/status/runner-status.js';
import { Housekeeping } from '../workspace/budget/housekeeping.js';
import { withContext } from './context.js';
import { type RunnerSpec, runnerImports } from './runner-context.js';
import { StopSignals } from './stop-signals.js';

/** Gives a runner a context of its own, and joins it to the host's pool, probes and signals while it lasts. */
@Injectable()
export class RunnerLauncher {
  constructor(
    private readonly host: ModuleRef,
    private readonly housekeeping: Housekeeping,
    private readonly board: HealthBoard,
    private readonly signals: StopSignals,
    private readonly redactor: Redactor,
    private readonly secrets: Secrets,
    private readonly log: Log,
  ) {}

  /** A profile that cannot be used is a `SettingsError`, before `work` is called. */
  withRunner<Result>(spec: RunnerSpec, work: (runner: Runner) => Promise<Result>): Promise<Result> {
    const { name, client, profile } = spec;
    for (const redactor of [client.redactor, this.redactor]) protectProfile(profile, redactor, this.secrets);
    const launch = (): Promise<Result> =>
      withContext([...runnerImports(this.host, spec), RunnerModule], async (context) => {
        const runner = context.get(Runner);
        if (!context.get(ContainedProcesses).exposesSockets)
          this.host.get(Git, { strict: false }).shareSshConnections();
        try {
          if (profile.pool) await this.housekeeping.attach(profile.pool);
          this.board.showRunner(name, context.get(RunnerStatus));
          this.signals.add(runner);
          return await work(runner);
        } finally {
          this.signals.remove(runner);
          this.board.showWaiting(name, 'The runner has stopped.');
          if (profile.pool) this.housekeeping.detach(profile.pool);
        }
      });
    return name ? this.log.within({ agent: name }, launch) : launch();
  }
}
