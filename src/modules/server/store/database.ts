import { EventEmitter } from 'node:events';
import { mkdir } from 'node:fs/promises';
import type { OnApplicationShutdown } from '@nestjs/common';
import type { Readiness } from '../../config/readiness.js';
import type { Settings } from '../../config/settings.js';
import type { Log } from '../../logging/log.js';
import { SERVICE } from '../access/principals.js';
import type { Clock } from '../clock.js';
import { appendEvents } from '../events/event-log.js';
import type { Engine } from './engine.js';
import { migrate } from './migrations.js';
import { cannotOpen, databaseName, openEngine, serverFolder } from './open-engine.js';
import { type Origin, UnitOfWork } from './unit-of-work.js';

const TRIES = 3;
const BACKGROUND: Origin = { caller: SERVICE, requestId: 'background' };

/** The server's database, migrated to this version. */
export class Database implements OnApplicationShutdown {
  /** `events` follows each commit of this process that added some. */
  readonly commits = new EventEmitter<{ events: [] }>();
  private readonly reactions: ((uow: UnitOfWork) => Promise<void>)[] = [];
  private reachable = true;

  private constructor(
    readonly engine: Engine,
    private readonly clock: Clock,
    private readonly caps: Settings['budget'],
  ) {}

  static async open(settings: Settings, log: Log, clock: Clock): Promise<Database> {
    let engine: Engine | undefined;
    try {
      const opened = (engine = await openEngine(settings, { log }));
      await mkdir(serverFolder(settings), { recursive: true, mode: 0o700 });
      await opened.checkEncoding?.();
      await opened.sql.transaction().execute((transaction) => migrate(transaction, opened));
      log.info('The database is open', { database: databaseName(settings) });
      return new Database(opened, clock, settings.budget);
    } catch (error) {
      await engine?.close();
      throw cannotOpen(settings, error);
    }
  }

  /** For reading, outside any transaction. */
  view(origin = BACKGROUND): UnitOfWork {
    return new UnitOfWork(this.engine.sql, this.engine, origin, this.clock.now().toISOString(), this.caps);
  }

  /**
   * Runs `command` in one transaction, and again if it lost a deadlock. On SQLite it holds the only
   * connection, so it must wait for nothing but its own queries.
   */
  async transact<Result>(
    command: (uow: UnitOfWork) => Promise<Result>,
    origin = BACKGROUND,
  ): Promise<Result> {
    for (let tried = 1; ; tried++) {
      try {
        return await this.commit(command, origin);
      } catch (error) {
        if (tried === TRIES || this.engine.classify(error) !== 'conflict') throw error;
      }
    }
  }

  /** `react` ends each transaction that has emitted events. It finds them in `uow.events`, and may write too. */
  beforeCommit(react: (uow: UnitOfWork) => Promise<void>): void {
    this.reactions.push(react);
  }

  /** Answers whether that is news. */
  noteReachable(reachable: boolean): boolean {
    const changed = this.reachable !== reachable;
    this.reachable = reachable;
    return changed;
  }

  readiness(): Readiness {
    if (this.reachable) return { ready: true, details: {} };
    return { ready: false, cause: 'The database does not answer; the log has its error.', details: {} };
  }

  onApplicationShutdown(): Promise<void> {
    return this.engine.close();
  }

  private async commit<Result>(
    command: (uow: UnitOfWork) => Promise<Result>,
    origin: Origin,
  ): Promise<Result> {
    const { result, events, afterCommit } = await this.engine.sql
      .transaction()
      .execute(async (transaction) => {
        const uow = new UnitOfWork(
          transaction,
          this.engine,
          origin,
          this.clock.now().toISOString(),
          this.caps,
        );
        const answer = await command(uow);
        if (uow.events.length > 0) for (const react of this.reactions) await react(uow);
        await appendEvents(uow);
        return { result: answer, events: uow.events, afterCommit: uow.afterCommit };
      });
    for (const call of afterCommit) call();
    if (events.length > 0) this.commits.emit('events');
    // After a power cut a runner can do its part again, but what a person wrote or decided would be gone.
    if (origin.caller.kind === 'human') await this.engine.flush?.();
    return result;
  }
}
