import { AsyncLocalStorage } from 'node:async_hooks';
import { Injectable, type OnApplicationShutdown, type OnModuleInit } from '@nestjs/common';

/** The run, turn or skill call that the running code belongs to, of whichever runner. */
const WORK = new AsyncLocalStorage<{
  readonly owner: StrayErrors;
  readonly fail: (error: unknown) => void;
}>();

export function isInTask(): boolean {
  return WORK.getStore() !== undefined;
}

/** Makes what a task's work throws in a timer, a listener or a forgotten promise fail that work, and not the daemon. */
@Injectable()
export class StrayErrors implements OnModuleInit, OnApplicationShutdown {
  onModuleInit(): void {
    process.on('uncaughtException', this.take);
  }

  onApplicationShutdown(): void {
    process.off('uncaughtException', this.take);
  }

  /** Calls `fail` with each error that escapes from anything that `work` began. */
  watch<Result>(work: () => Result, fail: (error: unknown) => void): Result {
    return WORK.run({ owner: this, fail }, work);
  }

  /** Settles as `work` does, or with the first such error. */
  catchIn<Result>(work: () => Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      this.watch(work, reject).then(resolve, reject);
    });
  }

  private readonly take = (err: Error): void => {
    const work = WORK.getStore();
    if (work?.owner === this) work.fail(err);
    else if (process.listenerCount('uncaughtException') === 1) {
      // Not a task's, so it ends the process as it would have without this listener.
      this.onApplicationShutdown();
      process.nextTick(() => {
        throw err;
      });
    }
  };
}
