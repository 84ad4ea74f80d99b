import type { Sql } from './schema.js';

/** What is done by one transaction at a time, across all servers. */
export type LockName = 'start-up' | 'catalog' | 'events' | 'merges';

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
  /** `conflict`: running the transaction again will do. `busy`: a lock was not granted in time. */
  classify(error: unknown): 'conflict' | 'busy' | 'unavailable' | undefined;
  close(): Promise<void>;
}
