import { createRequire } from 'node:module';
import { type DestinationStream, pino } from 'pino';
import type { Foundation } from '../../config/config.module.js';
import { Log } from '../../logging/log.js';
import { createSecrets } from '../../config/redaction.js';
import type { Settings } from '../../config/settings.js';
import { plain } from '../output.js';

/** JSON lines on stderr, made readable when that is a terminal. */
function standardError(): DestinationStream {
  if (!process.stderr.isTTY) return pino.destination({ fd: 2, sync: true });
  const { prettyFactory } = createRequire(import.meta.url)('pino-pretty') as typeof import('pino-pretty');
  const pretty = prettyFactory({
    colorize: process.stderr.hasColors(),
    singleLine: true,
    translateTime: 'SYS:HH:MM:ss',
    ignore: 'run',
  });
  const harmless = (_key: string, value: unknown): unknown =>
    typeof value === 'string' ? plain(value) : value;
  return { write: (line) => void process.stderr.write(pretty(JSON.parse(line, harmless))) };
}

/** What all parts of a daemon share. Plugins run in this process, so an error that escapes one is logged and no more. */
export function createFoundation(
  settings: Settings,
  {
    level = settings.host.logLevel,
    destination = standardError(),
  }: { level?: string; destination?: DestinationStream } = {},
): Foundation {
  const secrets = createSecrets(settings);
  const log = new Log({ level, destination, mask: (line) => secrets.mask(line) });
  log.takeOverConsole();
  process.on('uncaughtException', (error) => log.error('An error escaped its task', { err: error }));
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  return { settings, log, secrets };
}
