import type { Log } from '../../logging/log.js';
import type { Sql } from './schema.js';

/** What is done by one transaction at a time, across all servers. */
export type LockName = 'start-up' | 'catalog' | 'events' | 'merges';

export interface EngineOptions {
  readonly log?: Log;
  /** How PostgreSQL lists the connections of a process that is not a server. */
  readonly applicationName?: string;
}

export type Row = Record<string, unknown>;

/** All that differs between SQLite and PostgreSQL. */
export interface Engine {
  readonly sql: Sql;
  /** Column types for migrations. */
  readonly types: { readonly serial: string; readonly text: string; readonly bytes: string };
  /** False where a transaction already has the whole database to itself. */
  readonly locksRows: boolean;
  /** Throws if the database cannot hold all text. */
  checkEncoding?(): Promise<void>;
  /** Waits for the lock, and keeps it until the transaction ends. Taking `events` also tells listeners. */
  acquireLock(transaction: Sql, name: LockName): Promise<void>;
  /** Calls back when another process may have added events, where the database can tell. */
  listen(onEvents: () => void): Promise<void>;
  hasTable(connection: Sql, table: string): Promise<boolean>;
  /** `read` sees the database as it was at one moment, for as long as it likes, and holds up no writer. */
  inSnapshot<Result>(read: (snapshot: Sql) => Promise<Result>): Promise<Result>;
  /** Lifts the limit on how long a transaction may wait between two queries. */
  allowPauses?(transaction: Sql): Promise<void>;
  /** Every row of a table, in batches that are never empty. */
  readTable(snapshot: Sql, table: string, batchRows: number): AsyncIterable<Row[]>;
  /** Makes new rows follow those that were inserted with serials of their own. */
  resumeSerials?(transaction: Sql, table: string): Promise<void>;
  /** Whether a server on any machine has just used the database. */
  hasServers?(connection: Sql): Promise<boolean>;
  /** Puts every commit so far on the disk, where committing alone does not. */
  flush?(): Promise<void>;
  /** `conflict`: running the transaction again will do. `busy`: a lock was not granted in time. */
  classify(error: unknown): 'conflict' | 'busy' | 'unavailable' | undefined;
  close(): Promise<void>;
}
