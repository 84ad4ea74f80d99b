import { AsyncLocalStorage } from 'node:async_hooks';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';
import { Log } from '../../logging/log.js';

/** The turn that the running code belongs to, of whichever runner. */
const TURN = new AsyncLocalStorage<{
  readonly owner: StrayErrors;
  readonly fail: (error: unknown) => void;
}>();

export function isInTurn(): boolean {
  return TURN.getStore() !== undefined;
}

/** Makes what a plugin throws in a timer, a listener or a forgotten promise fail its turn, and not the daemon. */
@Injectable()
export class StrayErrors implements OnModuleInit, OnApplicationShutdown {
  constructor(private readonly log: Log) {}

  onModuleInit(): void {
    process.on('uncaughtException', this.take);
  }

  onApplicationShutdown(): void {
    process.off('uncaughtException', this.take);
  }

  /** Settles as `work` does, or with the first error that escapes from anything that `work` began. */
  catchIn<Result>(work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      TURN.run({ owner: this, fail: reject }, work).then(resolve, reject);
    });
  }

  private readonly take = (err: Error): void => {
    const turn = TURN.getStore();
    if (turn?.owner === this) {
      this.log.warn('The adapter threw outside its turn function', { err });
      turn.fail(err);
    } else if (process.listenerCount('uncaughtException') === 1) {
      // Not a plugin's, so it ends the process as it would have without this listener.
      this.onApplicationShutdown();
      process.nextTick(() => {
        throw err;
      });
    }
  };
}
