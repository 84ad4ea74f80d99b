import { Module, type OnApplicationShutdown } from '@nestjs/common';
import { Settings } from '../config/settings.js';
import { Log } from '../logging/log.js';
import { Secrets } from '../portability/secrets.js';
import { PluginRegistry } from './plugin-registry.js';

/** Loads the plugins, once for a process. */
@Module({
  providers: [
    {
      provide: PluginRegistry,
      inject: [Settings, Log, Secrets],
      useFactory: (settings: Settings, log: Log, secrets: Secrets) =>
        PluginRegistry.load({ settings, log, secrets }),
    },
  ],
  exports: [PluginRegistry],
})
export class PluginsModule implements OnApplicationShutdown {
  constructor(private readonly plugins: PluginRegistry) {}

  onApplicationShutdown(): Promise<void> {
    return this.plugins.close();
  }
}
