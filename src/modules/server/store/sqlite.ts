import { access, constants, open, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import {
  CompiledQuery,
  type DatabaseConnection,
  Kysely,
  sql,
  SqliteAdapter,
  type SqliteDatabase,
  SqliteDriver,
  SqliteIntrospector,
  SqliteQueryCompiler,
  type SqliteStatement,
} from 'kysely';
import Libsql from 'libsql';
import pRetry from 'p-retry';
import { hasCode } from '../../errors/errors.js';
import type { Engine, Row } from './engine.js';
import type { Schema, Sql } from './schema.js';

const BUSY_TIMEOUT_MS = 10_000;
const KEPT_STATEMENTS = 500;

/** Takes the write lock first: a transaction that read and then finds another process writing cannot wait. */
class ImmediateDriver extends SqliteDriver {
  override async beginTransaction(connection: DatabaseConnection): Promise<void> {
    await connection.executeQuery(CompiledQuery.raw('begin immediate'));
  }
}

/** Asks for `reader` once: each use of it is a native call. */
function prepared(file: Libsql.Database, text: string): SqliteStatement {
  const statement = file.prepare(text) as SqliteStatement;
  return Object.defineProperty(statement, 'reader', { value: statement.reader });
}

/** Preparing a statement costs several times as much as running it. */
function keepingStatements(file: Libsql.Database): SqliteDatabase {
  const statements = new Map<string, SqliteStatement>();
  return {
    get inTransaction() {
      return file.inTransaction;
    },
    close: () => file.close(),
    prepare(text) {
      if (statements.size >= KEPT_STATEMENTS) statements.clear();
      const statement = statements.get(text) ?? prepared(file, text);
      statements.set(text, statement);
      return statement;
    },
  };
}

function classify(error: unknown): 'busy' | 'unavailable' | undefined {
  const code = error instanceof Error && 'code' in error ? String(error.code) : '';
  if (code.startsWith('SQLITE_BUSY')) return 'busy';
  return /^SQLITE_(FULL|IOERR)/.test(code) ? 'unavailable' : undefined;
}

async function hasTable(connection: Sql, table: string): Promise<boolean> {
  return (await sql`select 1 from sqlite_master where name = ${table}`.execute(connection)).rows.length > 0;
}

async function inSnapshot<Result>(
  connection: Sql,
  read: (snapshot: Sql) => Promise<Result>,
): Promise<Result> {
  await sql`begin deferred`.execute(connection);
  try {
    return await read(connection);
  } finally {
    // Some errors end the transaction themselves.
    await sql`rollback`.execute(connection).catch(() => undefined);
  }
}

async function* readTable(snapshot: Sql, table: string, batchRows: number): AsyncGenerator<Row[]> {
  for (let after = 0; ;) {
    const { rows } = await sql<Row & { place?: number }>`select *, rowid as place from ${sql.table(table)}
      where rowid > ${after} order by rowid limit ${sql.lit(batchRows)}`.execute(snapshot);
    const last = rows.at(-1)?.place;
    if (last === undefined) return;
    after = last;
    for (const row of rows) delete row.place;
    yield rows;
  }
}

/** SQLite keeps no lock on the log, so closing it drops none. */
async function flushLog(path: string): Promise<void> {
  const log = await open(`${path}-wal`);
  await log.datasync().finally(() => log.close());
}

/** SQLite would open such a file, and fail at the first write. */
async function refuseReadOnly(path: string): Promise<void> {
  await access(path, constants.R_OK | constants.W_OK).catch((error: unknown) => {
    if (hasCode(error, 'ENOENT')) return;
    const fix = hasCode(error, 'EROFS') ? 'Mount its volume writable' : 'Change its owner or mode';
    throw new Error(`${path} is read-only or closed to user ${process.getuid?.()}. ${fix}.`);
  });
}

export async function openSqlite(path: string): Promise<Engine> {
  await Promise.all([dirname(path), path, `${path}-wal`, `${path}-shm`].map(refuseReadOnly));
  // Only a new file is opened here: closing a descriptor would drop every lock that the process has on it.
  await writeFile(path, '', { flag: 'wx', mode: 0o600 }).catch((error: unknown) => {
    if (!hasCode(error, 'EEXIST')) throw error;
  });
  const file = new Libsql(path, { timeout: BUSY_TIMEOUT_MS });
  // Two first starts at once can refuse each other here, without waiting for the timeout.
  await pRetry(() => file.exec('pragma journal_mode = wal'), {
    minTimeout: 10,
    randomize: true,
    shouldRetry: ({ error }) => classify(error) === 'busy',
  });
  // A commit reaches the kernel before it is acknowledged, so it outlives the process without an fsync.
  file.exec('pragma synchronous = normal');
  // Each checkpoint stops the process for two fsyncs, so they are made rare.
  file.exec('pragma wal_autocheckpoint = 4000');
  const database = keepingStatements(file);
  const kysely = new Kysely<Schema>({
    dialect: {
      createAdapter: () => new SqliteAdapter(),
      createDriver: () => new ImmediateDriver({ database }),
      createIntrospector: (of) => new SqliteIntrospector(of),
      createQueryCompiler: () => new SqliteQueryCompiler(),
    },
  });
  return {
    sql: kysely,
    types: { serial: 'integer', text: 'text', bytes: 'blob' },
    locksRows: false,
    acquireLock: () => Promise.resolve(),
    listen: () => Promise.resolve(),
    hasTable,
    inSnapshot: (read) => kysely.connection().execute((connection) => inSnapshot(connection, read)),
    readTable,
    flush: () => flushLog(path),
    classify,
    close: () => kysely.destroy(),
  };
}
