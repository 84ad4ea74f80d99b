import { ConfigModule } from '../config/config.module.js';
import type { CoreServices } from '../config/core-services.js';
import type { SettingsSources } from '../config/settings-sources.js';
import { Settings } from '../config/settings.js';
import { type LogOptions, Log } from '../logging/log.js';
import { standardError } from '../logging/standard-error.js';
import { Secrets } from '../portability/secrets.js';
import { withContext } from './context.js';
import { warnOfUnreadVariables } from './variable-warnings.js';
import { handleUncaughtErrors } from './uncaught-errors.js';

/** Loads the settings and opens the log, which decide what else a command starts. */
export async function startCore(
  sources: SettingsSources,
  logOptions?: (settings: Settings) => Partial<LogOptions>,
): Promise<CoreServices> {
  const { settings, secrets } = await withContext([await ConfigModule.forRoot(sources)], (config) => ({
    settings: config.get<Settings>(Settings),
    secrets: config.get<Secrets>(Secrets),
  }));
  const { level = settings.host.logLevel, destination = standardError() } = logOptions?.(settings) ?? {};
  const log = new Log({ level, destination, mask: (line) => secrets.mask(line) });
  log.takeOverConsole();
  handleUncaughtErrors({ settings, log, secrets });
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  // At `ulimit -f` a write then fails, as on a full disk. Node ignores the signal only until a library listens for it.
  process.on('SIGXFSZ', () => undefined);
  await warnOfUnreadVariables({ settings, log, secrets });
  return { settings, log, secrets };
}
