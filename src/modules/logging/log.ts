import { AsyncLocalStorage } from 'node:async_hooks';
import { Console } from 'node:console';
import { Writable } from 'node:stream';
import { type DestinationStream, type Logger, pino } from 'pino';

type Fields = Readonly<Record<string, unknown>>;

export interface LogOptions {
  readonly level: string;
  readonly destination: DestinationStream;
  /** Applied to each finished line, so that no caller can log a secret. */
  readonly mask: (line: string) => string;
}

/** The process's one log. Pass an error as the field `err`. */
export class Log {
  readonly pino: Logger;
  private readonly scope = new AsyncLocalStorage<Fields>();

  constructor({ level, destination, mask }: LogOptions) {
    this.pino = pino(
      {
        level,
        base: undefined,
        timestamp: pino.stdTimeFunctions.isoTime,
        formatters: { level: (label) => ({ level: label }) },
        mixin: () => ({ ...this.scope.getStore() }),
        hooks: { streamWrite: mask },
      },
      destination,
    );
  }

  /** Adds `fields` to every line that `work` logs, however deep. */
  within<Result>(fields: Fields, work: () => Result): Result {
    return this.scope.run({ ...this.scope.getStore(), ...fields }, work);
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
    this.pino.debug(fields, message);
  }

  info(message: string, fields: Fields = {}): void {
    this.pino.info(fields, message);
  }

  warn(message: string, fields: Fields = {}): void {
    this.pino.warn(fields, message);
  }

  error(message: string, fields: Fields = {}): void {
    this.pino.error(fields, message);
  }
}
