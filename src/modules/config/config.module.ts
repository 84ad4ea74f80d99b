import { type DynamicModule, Module } from '@nestjs/common';
import { ConfigModule as NestConfigModule, registerAs } from '@nestjs/config';
import { Secrets } from '../portability/secrets.js';
import { Log } from '../logging/log.js';
import { Profile } from './profile.js';
import { Settings } from './settings.js';

/** What every Nest context in one process shares. */
export interface Foundation {
  readonly settings: Settings;
  readonly log: Log;
  readonly secrets: Secrets;
}

@Module({})
export class ConfigModule {
  /** Makes `Settings`, `Log`, `Secrets` and, for a runner, `Profile` injectable everywhere. */
  static forRoot({ settings, log, secrets }: Foundation, profile?: Profile): DynamicModule {
    const namespace = registerAs('settings', () => settings);
    const providers = [
      { provide: Settings, useExisting: namespace.KEY },
      { provide: Log, useValue: log },
      { provide: Secrets, useValue: secrets },
      ...(profile ? [{ provide: Profile, useValue: profile }] : []),
    ];
    return {
      module: ConfigModule,
      global: true,
      imports: [NestConfigModule.forFeature(namespace)],
      providers,
      exports: providers.map(({ provide }) => provide),
    };
  }
}
