import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { SingleFlight } from '../../concurrency/single-flight.js';
import { messageOf } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import { Database } from '../store/database.js';
import { Expiry } from './expiry.js';
import { Retention } from './retention.js';

/** Runs the sweeps, never two of a kind at once. The frequent one doubles as the database's health check. */
@Injectable()
export class Upkeep implements OnModuleDestroy {
  private readonly running = new SingleFlight();
  private readonly closing = new AbortController();

  constructor(
    private readonly database: Database,
    private readonly expiry: Expiry,
    private readonly retention: Retention,
    private readonly log: Log,
  ) {}

  @Interval(1000)
  expire(): void {
    this.start('expiry', async () => {
      await this.expiry.sweep();
      if (this.database.noteReachable(true)) this.log.info('The database answers again');
    });
  }

  @Interval(60_000)
  purge(): void {
    this.start('retention', () => this.retention.sweep(this.closing.signal));
  }

  async onModuleDestroy(): Promise<void> {
    this.closing.abort();
    await this.running.settled();
  }

  private start(name: string, sweep: () => Promise<void>): void {
    if (this.closing.signal.aborted) return;
    void this.running.run(() => sweep().catch((error: unknown) => this.report(name, error)), name);
  }

  private report(sweep: string, error: unknown): void {
    const kind = this.database.engine.classify(error);
    if (!kind) this.log.error('A sweep failed', { sweep, err: error });
    else if (kind === 'unavailable' && this.database.noteReachable(false)) {
      this.log.warn('The database does not answer', { cause: messageOf(error) });
    }
  }
}
