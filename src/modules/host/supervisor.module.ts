import { Module, type DynamicModule, type OnModuleInit } from '@nestjs/common';
import { Settings } from '../config/settings.js';
import { SettingsError } from '../errors/errors.js';
import { MirrorModule } from '../mirror/mirror.module.js';
import { SigningTrial } from '../mirror/signing-trial.js';
import { HOST_MODULES } from './runner-context.js';
import { RunnerLauncher } from './runner-launcher.js';
import { StopSignals } from './stop-signals.js';
import { Supervisor } from './supervisor.js';

/** The runners of a process, and what they share: git, mirrors, the pool, its disk budget and the plugins. */
@Module({ imports: [...HOST_MODULES, MirrorModule], providers: [RunnerLauncher, Supervisor] })
export class SupervisorModule implements OnModuleInit {
  constructor(
    private readonly signing: SigningTrial,
    private readonly settings: Settings,
  ) {}

  /** With a key that cannot sign, each task would pay for a turn and then be blocked. */
  async onModuleInit(): Promise<void> {
    const problem = this.settings.forge.signingKey && (await this.signing.problem());
    if (problem) throw new SettingsError(problem);
  }

  static forRoot(signals: StopSignals): DynamicModule {
    return { module: SupervisorModule, providers: [{ provide: StopSignals, useValue: signals }] };
  }
}
