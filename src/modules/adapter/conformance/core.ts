import 'reflect-metadata';
import type { CoreServices } from '../../config/core-services.js';
import { createSecrets } from '../../config/redaction.js';
import { type Environment, readSettings } from '../../config/settings.js';
import { Log } from '../../logging/log.js';

/** Of this process's own variables, only `PATH` is passed on. */
export function coreOf(environment: Environment): CoreServices {
  const settings = readSettings({ PATH: process.env.PATH, ...environment });
  const secrets = createSecrets(settings);
  const log = new Log({ level: 'error', destination: process.stderr, mask: (line) => secrets.mask(line) });
  return { settings, secrets, log };
}
