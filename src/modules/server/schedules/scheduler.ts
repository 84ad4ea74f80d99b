import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { paced } from '../../concurrency/paced.js';
import { SingleFlight } from '../../concurrency/single-flight.js';
import { hasCode } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import { Database } from '../store/database.js';
import { SchedulesService } from './schedules.service.js';

/** Fires the schedules that are due. */
@Injectable()
export class Scheduler implements OnModuleDestroy {
  private readonly running = new SingleFlight();

  constructor(
    private readonly database: Database,
    private readonly schedules: SchedulesService,
    private readonly log: Log,
  ) {}

  @Interval(5000)
  fireDue(): Promise<void> {
    return this.running.run(() => this.fireEach().catch((error: unknown) => this.report(error)));
  }

  async onModuleDestroy(): Promise<void> {
    await this.running.settled();
  }

  private async fireEach(): Promise<void> {
    const { sql, now } = this.database.view();
    const due = await sql.selectFrom('schedules').select('id').where('nextAt', '<=', now).execute();
    for await (const { id } of paced(due))
      await this.database
        .transact((uow) => this.schedules.fire(uow, id))
        .catch((error: unknown) => this.report(error));
  }

  /** A schedule can be removed meanwhile, and an outage of the database is reported elsewhere. */
  private report(err: unknown): void {
    if (!hasCode(err, 'not_found') && !this.database.engine.classify(err))
      this.log.error('A schedule failed', { err });
  }
}
