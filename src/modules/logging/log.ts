import { Console } from 'node:console';
import { Writable } from 'node:stream';
import { storage, Store } from 'nestjs-pino/storage.js';
import { type DestinationStream, type Logger, pino } from 'pino';

type Fields = Readonly<Record<string, unknown>>;

export interface LogOptions {
  readonly level: string;
  readonly destination: DestinationStream;
  /** Applied to each finished line, so that no caller can log a secret. */
  readonly mask: (line: string) => string;
}

/** The fields of the run or the request that the caller works for, which nestjs-pino carries. */
function context(): Fields | undefined {
  return storage.getStore()?.logger.bindings();
}

/** The process's one log. Pass an error as the field `err`. */
export class Log {
  readonly pino: Logger;

  constructor({ level, destination, mask }: LogOptions) {
    this.pino = pino(
      {
        level,
        base: undefined,
        timestamp: pino.stdTimeFunctions.isoTime,
        formatters: { level: (label) => ({ level: label }) },
        hooks: { streamWrite: mask },
      },
      destination,
    );
  }

  /** Adds `fields` to every line that `work` logs, however deep. */
  within<Result>(fields: Fields, work: () => Result): Result {
    return storage.run(new Store(this.pino.child({ ...context(), ...fields })), work);
  }

  /** Sends what a plugin prints with `console` to this log, where it is masked and spoils no command's output. */
  takeOverConsole(): void {
    const lines = new Writable({
      write: (text: Buffer, _encoding, done) => {
        this.warn('A plugin printed', { cause: text.toString().trimEnd() });
        done();
      },
    });
    Object.assign(console, new Console(lines));
  }

  debug(message: string, fields: Fields = {}): void {
    this.pino.debug({ ...context(), ...fields }, message);
  }

  info(message: string, fields: Fields = {}): void {
    this.pino.info({ ...context(), ...fields }, message);
  }

  warn(message: string, fields: Fields = {}): void {
    this.pino.warn({ ...context(), ...fields }, message);
  }

  error(message: string, fields: Fields = {}): void {
    this.pino.error({ ...context(), ...fields }, message);
  }
}
