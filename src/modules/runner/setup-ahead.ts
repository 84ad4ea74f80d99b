import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import { Interval } from '@nestjs/schedule';
import { SingleFlight } from '../concurrency/single-flight.js';
import { type PoolConfig, Profile, type RepositoryConfig } from '../config/profile.js';
import { Settings } from '../config/settings.js';
import { whyNotAhead } from '../config/setup-ahead.js';
import { Log } from '../logging/log.js';
import { PreparedStock } from '../workspace/prepared/prepared-stock.js';
import { ActiveRuns } from './run/active-runs.js';
import { SetupCommand } from './run/setup-command.js';
import { TaskCopies } from './run/task-copies.js';

const LOOK_MS = 500;
const PAUSE_MS = 30_000;

/** While the runner serves its queue, has `setup` run in spares for the tasks to come. */
@Injectable()
export class SetupAhead implements BeforeApplicationShutdown {
  private readonly closing = new AbortController();
  private readonly job = new SingleFlight();
  /** The repositories to prepare for, each with the time before which it is left alone. */
  private readonly repositories = new Map<RepositoryConfig, number>();

  constructor(
    private readonly profile: Profile,
    private readonly stock: PreparedStock,
    private readonly copies: TaskCopies,
    private readonly setup: SetupCommand,
    private readonly runs: ActiveRuns,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  /** Of a catalog's repositories, only those that have had a task are prepared. */
  start(): void {
    if (whyNotAhead(this.settings)) return;
    const add = (repository?: RepositoryConfig): void => {
      if (repository && !this.repositories.has(repository)) this.repositories.set(repository, 0);
    };
    add(this.profile.pool?.repositories.find(({ key }) => key === null));
    this.runs.on('started', (attempt) => attempt.on('step', () => add(attempt.workspace?.repository)));
  }

  /** A `setup` under way is stopped, and its spare dropped. */
  async stop(): Promise<void> {
    this.closing.abort();
    await this.job.settled();
  }

  beforeApplicationShutdown(): Promise<void> {
    return this.stop();
  }

  @Interval(LOOK_MS)
  look(): Promise<void> {
    const { pool } = this.profile;
    return this.job.run(async () => {
      for (const [repository, notBefore] of this.repositories)
        if (pool && Date.now() >= notBefore && this.mayWork()) await this.tend(pool, repository);
    });
  }

  /** Nothing is begun while a run is getting its copy. */
  private mayWork(): boolean {
    const isStarting = this.runs.attempts().some(({ step }) => step === 'prepare');
    return !isStarting && !this.closing.signal.aborted;
  }

  private async tend(pool: PoolConfig, repository: RepositoryConfig): Promise<void> {
    const { signal } = this.closing;
    const { concurrency } = this.settings.runner;
    // One for each run that could start now, and one for the task after those.
    const wanted = Math.min(concurrency, concurrency + 1 - this.runs.size);
    try {
      await this.stock.tend(
        { ...this.copies.readers, pool, repository, runSetup: (...given) => this.setup.runAhead(...given) },
        { wanted, isIdle: this.runs.size === 0, signal },
      );
    } catch (err) {
      this.repositories.set(repository, Date.now() + PAUSE_MS);
      this.log.debug('The prepared spares could not be looked after', { err });
    }
  }
}
