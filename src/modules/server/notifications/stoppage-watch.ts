import { Injectable, type OnModuleDestroy } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { SingleFlight } from '../../concurrency/single-flight.js';
import { Log } from '../../logging/log.js';
import { after } from '../clock.js';
import { Database } from '../store/database.js';
import type { Stoppage } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { Notifier } from './notifier.js';
import { type Finding, findStoppages } from './stoppages.js';

/** A cause that returns within this time, as a pause does after each try, is the same one. */
const TOLD_SECONDS = 900;
const UNTOLD_SECONDS = 30;

const isOver = ({ now }: UnitOfWork, { seenAt, told }: Stoppage): boolean =>
  after(seenAt, told ? TOLD_SECONDS : UNTOLD_SECONDS) < now;

/** Tells people once when work stops, however many servers look. */
@Injectable()
export class StoppageWatch implements OnModuleDestroy {
  private readonly running = new SingleFlight();

  constructor(
    private readonly database: Database,
    private readonly notifier: Notifier,
    private readonly log: Log,
  ) {}

  @Interval(5000)
  async look(): Promise<void> {
    if (!this.notifier.isOn) return;
    await this.running.run(() =>
      this.compare().catch((err: unknown) =>
        this.log[this.database.engine.classify(err) ? 'debug' : 'error'](
          'Cannot tell whether work has stopped',
          { err },
        ),
      ),
    );
  }

  async onModuleDestroy(): Promise<void> {
    await this.running.settled();
  }

  private async compare(): Promise<void> {
    const findings = await findStoppages(this.database.view());
    if (findings.length === 0) return;
    await this.database.transact(async (uow) => {
      await uow.acquireLock('catalog');
      for (const { id } of (await uow.stoppages.all({})).filter((stoppage) => isOver(uow, stoppage)))
        await uow.sql.deleteFrom('stoppages').where('id', '=', id).execute();
      for (const finding of findings) await this.note(uow, finding);
    });
  }

  private async note(uow: UnitOfWork, { id, graceSeconds, ...notice }: Finding): Promise<void> {
    const known =
      (await uow.stoppages.find({ id })) ??
      (await uow.stoppages.insert({ id, since: uow.now, seenAt: uow.now, told: false }));
    const isDue = !known.told && after(known.since, graceSeconds) <= uow.now;
    if (isDue) await this.notifier.tell(uow, notice);
    await uow.stoppages.update(known, { seenAt: uow.now, told: known.told || isDue });
  }
}
