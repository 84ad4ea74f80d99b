import { type DynamicModule, Global, Module } from '@nestjs/common';
import { ScheduleModule } from '@nestjs/schedule';
import type { CoreServices } from '../config/core-services.js';
import { createRedactor } from '../config/redaction.js';
import { HealthBoard } from '../health/health-board.js';
import { LoggingModule } from '../logging/logging.module.js';
import { PortabilityModule } from '../portability/portability.module.js';
import { type Imports, SharedModule } from './context.js';

/** The root of a daemon. A command adds what it runs: the probes, the built-in server, the supervisor. */
@Global()
@Module({
  imports: [LoggingModule, ScheduleModule.forRoot()],
  providers: [HealthBoard],
  exports: [HealthBoard],
})
export class HostModule {
  static forRoot(core: CoreServices, modules: Imports): DynamicModule {
    const redactor = createRedactor(core.settings, core.secrets);
    return {
      module: HostModule,
      imports: [SharedModule.forRoot(core), PortabilityModule.forRoot(redactor), ...modules],
    };
  }
}
