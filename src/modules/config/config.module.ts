import { Module, type DynamicModule } from '@nestjs/common';
import { ConfigService, ConfigModule as NestConfigModule } from '@nestjs/config';
import { Secrets } from '../portability/secrets.js';
import { createSecrets } from './redaction.js';
import { type SettingsSources, settingsFrom } from './settings-sources.js';
import { Settings, type Environment } from './settings.js';

@Module({
  providers: [
    {
      provide: Settings,
      inject: [ConfigService],
      useFactory: (config: ConfigService) => config.getOrThrow<Settings>('settings'),
    },
    { provide: Secrets, inject: [Settings], useFactory: createSecrets },
  ],
  exports: [Settings, Secrets],
})
export class ConfigModule {
  /** Rejects with a `SettingsError` that names every bad variable. */
  static async forRoot(sources: SettingsSources): Promise<DynamicModule> {
    const loaded = await NestConfigModule.forRoot({
      // A checkout's own `.env` is not ours to read, and `--settings` is read more strictly than dotenv would.
      ignoreEnvFile: true,
      validatePredefined: !sources.isolated,
      validate: (variables: Environment) => ({ settings: settingsFrom(sources, variables) }),
    });
    return { module: ConfigModule, imports: [loaded] };
  }
}
