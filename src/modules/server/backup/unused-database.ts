import { sql } from 'kysely';
import type { Engine } from '../store/engine.js';
import { formatOf, refuseNewer, tablesIn } from '../store/migrations.js';
import type { Sql } from '../store/schema.js';
import { BackupError } from './backup-file.js';

/** What a server writes by merely running, or when somebody signs in to it. */
const INCIDENTAL: readonly string[] = [
  'apiKeys',
  'audit',
  'counters',
  'events',
  'forgeCursors',
  'idempotencyKeys',
  'jobLeases',
  'outbox',
  'runnerReports',
  'sessions',
  'stoppages',
];
/** The rows of the built-in catalog. */
const BUILT_IN: Readonly<Record<string, number>> = { taskTypes: 2, skills: 1 };

async function holdsData(transaction: Sql, table: string): Promise<boolean> {
  if (INCIDENTAL.includes(table)) return false;
  const query = sql`select 1 from ${sql.table(table)} limit 1 offset ${sql.lit(BUILT_IN[table] ?? 0)}`;
  return (await query.execute(transaction)).rows.length > 0;
}

/** Drops the tables of a database on which a server has started, as in a new deployment. It refuses one that was put to use. */
export async function clearUnused(transaction: Sql, engine: Engine): Promise<void> {
  const format = await formatOf(transaction, engine);
  if (format === 0) return;
  refuseNewer('database', format);
  const tables = tablesIn(format);
  const used: string[] = [];
  for (const table of tables) if (await holdsData(transaction, table)) used.push(table);
  if (used.length > 0)
    throw new BackupError(
      `The database holds data (${used.slice(0, 3).join(', ')}), and a restore overwrites none. Name an empty one with CONTROL_PLANE_DATABASE_URL, or another folder with --data-dir.`,
    );
  if (await engine.hasServers?.(transaction))
    throw new BackupError(
      'A server has used the database in the last seconds. Stop every server, and try again.',
    );
  for (const table of tables) await sql`drop table ${sql.table(table)}`.execute(transaction);
}
