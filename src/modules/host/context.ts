import {
  type ValueProvider,
  type ModuleMetadata,
  Module,
  type DynamicModule,
  type INestApplicationContext,
} from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import type { CoreServices } from '../config/core-services.js';
import { RunnerPaths } from '../config/folders.js';
import { Profile } from '../config/profile.js';
import { createRedactor, protectProfile } from '../config/redaction.js';
import { Settings } from '../config/settings.js';
import { Log } from '../logging/log.js';
import { PortabilityModule } from '../portability/portability.module.js';
import { Secrets } from '../portability/secrets.js';

export type Imports = NonNullable<ModuleMetadata['imports']>;

/** An error reaches the command, which knows how to show it. */
export const QUIET = { logger: false, abortOnError: false } as const;

/** Makes services that outlive a context injectable everywhere in it. Nest would run their hooks, so they have none. */
@Module({})
export class SharedModule {
  static forRoot({ settings, log, secrets }: CoreServices, ...more: ValueProvider[]): DynamicModule {
    const providers = [
      { provide: Settings, useValue: settings },
      { provide: Log, useValue: log },
      { provide: Secrets, useValue: secrets },
      ...more,
    ];
    return { module: SharedModule, global: true, providers, exports: providers };
  }

  /** The same for modules that work with one profile. */
  static forProfile(core: CoreServices, profile: Profile, ...more: ValueProvider[]): DynamicModule {
    const paths = {
      provide: RunnerPaths,
      useValue: new RunnerPaths(core.settings, profile.pool, profile.skills.local),
    };
    return SharedModule.forRoot(core, { provide: Profile, useValue: profile }, paths, ...more);
  }
}

/** What a runner's modules stand on where no host runs. The profile's passwords are masked from now on. */
export function profileImports(core: CoreServices, profile: Profile): Imports {
  const redactor = createRedactor(core.settings, core.secrets);
  protectProfile(profile, redactor, core.secrets);
  return [SharedModule.forProfile(core, profile), PortabilityModule.forRoot(redactor)];
}

class RootModule {}

export function openContext(imports: Imports): Promise<INestApplicationContext> {
  return NestFactory.createApplicationContext({ module: RootModule, imports }, QUIET);
}

/** Starts the modules, and takes them down again when `work` has ended. */
export async function withContext<Result>(
  imports: Imports,
  work: (context: INestApplicationContext) => Promise<Result> | Result,
): Promise<Result> {
  const context = await openContext(imports);
  try {
    return await work(context);
  } finally {
    await context.close();
  }
}
