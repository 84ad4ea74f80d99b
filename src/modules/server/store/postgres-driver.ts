import { CompiledQuery, type DatabaseConnection, type Driver, PostgresDialect, PostgresDriver } from 'kysely';
import type pg from 'pg';

/**
 * A pooler refuses these as parameters of a connection, and would leak them to other clients as its settings.
 * The second keeps a frozen server from holding the others up for long.
 */
const BEGIN = "begin; set local lock_timeout = '10s'; set local idle_in_transaction_session_timeout = '8s'";

class TimeLimitedDriver extends PostgresDriver {
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw(BEGIN));
  }
}

/** Keeps nothing in a session, so that a pooler may give each transaction another one. */
export class PooledDialect extends PostgresDialect {
  constructor(private readonly pool: pg.Pool) {
    super({ pool });
  }

  override createDriver(): Driver {
    return new TimeLimitedDriver({ pool: this.pool });
  }
}
