import { Module, type DynamicModule } from '@nestjs/common';
import { MirrorModule } from '../mirror/mirror.module.js';
import { SigningTrial } from '../mirror/signing-trial.js';
import { HOST_MODULES } from './runner-context.js';
import { RunnerLauncher } from './runner-launcher.js';
import { StopSignals } from './stop-signals.js';
import { Supervisor } from './supervisor.js';

/** The runners of a process, and what they share: git, mirrors, the pool, its disk budget and the plugins. */
@Module({ imports: [...HOST_MODULES, MirrorModule], providers: [SigningTrial, RunnerLauncher, Supervisor] })
export class SupervisorModule {
  static forRoot(signals: StopSignals): DynamicModule {
    return { module: SupervisorModule, providers: [{ provide: StopSignals, useValue: signals }] };
  }
}
