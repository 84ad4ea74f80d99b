import { Log } from '../logging/log.js';
import { Secrets } from '../portability/secrets.js';
import { Settings } from './settings.js';

/** The three services that all parts of a process share, and that exist before any other. */
export interface CoreServices {
  readonly settings: Settings;
  readonly log: Log;
  readonly secrets: Secrets;
}
