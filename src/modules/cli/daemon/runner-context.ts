import type { DynamicModule } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ConfigModule, type Foundation } from '../../config/config.module.js';
import type { Profile } from '../../config/profile.js';
import { protectProfile } from '../../config/redaction.js';
import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ControlPlaneModule } from '../../control-plane/control-plane.module.js';
import type { HealthBoard } from '../../health/health-board.js';
import type { IntakeEnd } from '../../runner/intake/intake.js';
import { Runner } from '../../runner/runner.js';
import { RunnerModule } from '../../runner/runner.module.js';
import { RunnerStatus } from '../../runner/status/runner-status.js';
import { Housekeeping } from '../../workspace/budget/housekeeping.js';
import type { StopSignals } from './stop-signals.js';

export interface RunnerSetting {
  readonly foundation: Foundation;
  readonly client: ControlPlaneClient;
  readonly signals: StopSignals;
  readonly board?: HealthBoard;
}

class RunnerContextModule {}

/** Builds a runner for one profile, hands it to `work`, and takes it down again. */
export async function withRunner<Result>(
  { foundation, client, signals, board }: RunnerSetting,
  profile: Profile,
  work: (runner: Runner) => Promise<Result>,
): Promise<Result> {
  protectProfile(profile, client.redactor, foundation.secrets);
  const root: DynamicModule = {
    module: RunnerContextModule,
    imports: [ConfigModule.forRoot(foundation, profile), ControlPlaneModule.forRoot(client), RunnerModule],
  };
  const context = await NestFactory.createApplicationContext(root, { logger: false, abortOnError: false });
  try {
    if (profile.pool) await context.get(Housekeeping).attach(profile.pool);
    const runner = context.get(Runner);
    board?.show('runner', context.get(RunnerStatus));
    signals.steer(runner);
    return await work(runner);
  } finally {
    signals.steer(null);
    board?.showWaiting('runner', 'The runner has stopped.');
    await context.close();
  }
}

/** Works through the queue with one profile. `onStart` is called once that profile has proved usable. */
export function serveQueue(
  setting: RunnerSetting,
  profile: Profile,
  onStart?: () => unknown,
): Promise<IntakeEnd> {
  return withRunner(setting, profile, async (runner) => {
    const { log, settings } = setting.foundation;
    await onStart?.();
    log.info('Runner started', {
      adapter: profile.executor.kind,
      agent: profile.agent?.key,
      concurrency: settings.runner.concurrency,
    });
    return runner.serve();
  });
}
