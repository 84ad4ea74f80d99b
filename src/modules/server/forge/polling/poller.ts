import { Inject, Injectable, type OnModuleDestroy, type OnModuleInit } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import pTimeout from 'p-timeout';
import { SingleFlight } from '../../../concurrency/single-flight.js';
import { Settings } from '../../../config/settings.js';
import { Log } from '../../../logging/log.js';
import { after } from '../../clock.js';
import { Database } from '../../store/database.js';
import { JobLeases } from '../../store/job-leases.js';
import type { UnitOfWork } from '../../store/unit-of-work.js';
import {
  FollowedRepositories,
  type FollowedRepository,
  FORGE_LOOP,
  type ForgeLoopOptions,
} from '../followed-repositories.js';
import type { ForgeCursor } from '../records.js';
import { RepositoryPoll } from './repository-poll.js';

const TICK_MS = 500;
const CLOSING_MS = 3000;
/** Deliveries come in bursts, and a burst makes one look. */
const WOKEN_GAP_SECONDS = 2;
/** More than the forge's clock and this one can differ by. */
const FIRST_SINCE_SECONDS = 24 * 3600;

async function lockCursor(uow: UnitOfWork, id: string): Promise<ForgeCursor> {
  await uow.acquireLock('catalog');
  if (await uow.forgeCursors.find(id)) return uow.forgeCursors.lock(id);
  return uow.forgeCursors.insert({
    id,
    round: 0,
    polledAt: null,
    wokenAt: null,
    pausedUntil: null,
    problem: null,
    since: after(uow.now, -FIRST_SINCE_SECONDS),
    seen: { issue: {}, pull_request: {} },
    bases: {},
  });
}

/** Says when each repository is polled. The times are in the database, so several servers poll as one. */
@Injectable()
export class Poller implements OnModuleInit, OnModuleDestroy {
  private readonly running = new SingleFlight();
  private refreshAt = '';
  private closing = false;

  constructor(
    @Inject(FORGE_LOOP) private readonly options: ForgeLoopOptions,
    private readonly database: Database,
    private readonly leases: JobLeases,
    private readonly repositories: FollowedRepositories,
    private readonly poll: RepositoryPoll,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  onModuleInit(): void {
    this.database.beforeCommit(({ events }) => {
      if (events.some(({ type }) => type === 'agent.updated')) this.refreshAt = '';
      return Promise.resolve();
    });
  }

  @Interval(TICK_MS)
  async tick(): Promise<void> {
    if (!this.options.polls || this.closing) return;
    await this.guarded('', () => this.refresh());
    await Promise.all(
      this.repositories.all().map((each) => this.guarded(each.key, () => this.pollIfDue(each))),
    );
  }

  wake({ key }: FollowedRepository): Promise<void> {
    return this.database.transact(async (uow) => {
      await uow.forgeCursors.update(await lockCursor(uow, key), { wokenAt: uow.now });
    });
  }

  async onModuleDestroy(): Promise<void> {
    this.closing = true;
    await pTimeout(this.running.settled(), { milliseconds: CLOSING_MS, message: false });
  }

  /** The forge's failures are stored and logged by the poll, and the database's by the upkeep. */
  private guarded(key: string, job: () => Promise<void>): Promise<void> {
    return this.running.run(
      () => job().catch((err: unknown) => this.log.debug('A poll was not made', { err })),
      key,
    );
  }

  private async refresh(): Promise<void> {
    const { now } = this.database.view();
    if (now < this.refreshAt) return;
    this.refreshAt = after(now, Math.min(this.settings.forge.pollSeconds, 30));
    await this.repositories.refresh();
  }

  private async pollIfDue(repository: FollowedRepository): Promise<void> {
    const { key } = repository;
    if (this.closing || !this.isDue(await this.database.view().forgeCursors.find(key))) return;
    await this.leases.runAlone(`poll ${key}`, async (confirm) => {
      const cursor = await this.database.transact((uow) => lockCursor(uow, key));
      if (this.isDue(cursor)) await this.poll.run(repository, cursor, confirm);
    });
  }

  private isDue(cursor: ForgeCursor | undefined): boolean {
    if (!cursor?.polledAt) return true;
    const { pollSeconds } = this.settings.forge;
    const gap = cursor.wokenAt ? Math.min(pollSeconds, WOKEN_GAP_SECONDS) : pollSeconds;
    return this.database.view().now >= after(cursor.polledAt, gap);
  }
}
