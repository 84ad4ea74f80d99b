import { createRequire } from 'node:module';
import { type DestinationStream, pino } from 'pino';
import { plain } from './plain-text.js';

/** JSON lines on stderr, made readable when that is a terminal. */
export function standardError(): DestinationStream {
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
