import { createRequire } from 'node:module';
import { type DestinationStream, pino } from 'pino';
import { plain } from './plain-text.js';

/** JSON lines on stderr, made readable when that is a terminal. */
export function standardError(): DestinationStream {
  if (!process.stderr.isTTY) return droppingLines(2);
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

/** Drops the lines that cannot be written, as on a full disk, and says how many once it can write again. */
function droppingLines(fd: number): DestinationStream {
  const open = (): DestinationStream => pino.destination({ fd, sync: true });
  let stream = open();
  let dropped = 0;
  // It starts on a new line, since the disk may have filled in the middle of one.
  const notice = (): string =>
    `\n${JSON.stringify({ level: 'warn', time: new Date(), dropped, msg: 'Log lines could not be written' })}\n`;
  return {
    write(line): void {
      try {
        stream.write(dropped > 0 ? notice() + line : line);
        dropped = 0;
      } catch {
        dropped += 1;
        // A stream that has failed would keep every later line in memory.
        stream = open();
      }
    },
  };
}
