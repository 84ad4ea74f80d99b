// Fills a database with finished tasks, by copying every row that one real task left behind.
import { join } from 'node:path';
import { sql } from 'kysely';
import { Postgres } from '../dist/modules/server/store/postgres.js';
import { openSqlite } from '../dist/modules/server/store/sqlite.js';

const TABLES = ['tasks', 'claims', 'runs', 'checkpoints', 'artifacts', 'events'];

/** The database must hold one task, TASK-000001, and no other. */
export async function copyFinishedTask({ dataDir, databaseUrl }, copies) {
  const engine = databaseUrl
    ? new Postgres(databaseUrl, {})
    : await openSqlite(join(dataDir, 'server', 'control-plane.db'));
  const originals = await Promise.all(
    TABLES.map((table) => engine.sql.selectFrom(table).selectAll().execute()),
  );
  const marks = originals.flat().flatMap(({ id, publicId }) => [id, publicId].filter(Boolean));
  const renamed = (column) =>
    marks.reduce(
      (text, mark) => sql`replace(${text}, ${sql.lit(mark)}, cast(n as text) || ${sql.lit(mark.slice(8))})`,
      sql.ref(column),
    );
  for (const [place, table] of TABLES.entries()) {
    const rows = originals[place];
    const columns = Object.keys(rows[0]).filter((column) => column !== 'serial');
    const values = columns.map((column) =>
      rows.some((row) => typeof row[column] === 'string') ? renamed(column) : sql.ref(column),
    );
    await sql`
      with recursive copy(n) as (select 10000001 union all select n + 1 from copy where n < ${sql.lit(10_000_000 + copies)})
      insert into ${sql.table(table)} (${sql.join(columns.map((column) => sql.ref(column)))})
      select ${sql.join(values)} from copy cross join ${sql.table(table)}`.execute(engine.sql);
  }
  if (databaseUrl) await sql`vacuum analyze`.execute(engine.sql);
  await engine.close();
}
