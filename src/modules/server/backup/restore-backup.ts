import type { Readable } from 'node:stream';
import { type Kysely, sql } from 'kysely';
import type { Engine } from '../store/engine.js';
import { migrate, refuseNewer, tablesIn } from '../store/migrations.js';
import type { Sql } from '../store/schema.js';
import {
  type Cell,
  type Counts,
  damaged,
  fromCell,
  type Header,
  type Heading,
  type Line,
  readLines,
} from './backup-file.js';
import { clearUnused } from './unused-database.js';

const BATCH_ROWS = 200;
const BATCH_BYTES = 1 << 20;

type Row = readonly Cell[];

export interface Restored {
  readonly createdAt: string;
  readonly counts: Counts;
}

const isRow = (line: Line): line is Row => Array.isArray(line);

const sizeOf = (row: Row): number =>
  row.reduce<number>(
    (sum, cell) => sum + (typeof cell === 'object' ? (cell?.base64.length ?? 0) : String(cell).length),
    0,
  );

async function* inBatches(lines: AsyncIterable<Line>): AsyncGenerator<[Heading, Row[]]> {
  let heading: Heading | undefined;
  let rows: Row[] = [];
  let bytes = 0;
  for await (const line of lines) {
    if (isRow(line)) {
      if (line.length !== heading?.columns.length) throw damaged();
      rows.push(line);
      bytes += sizeOf(line);
      if (rows.length < BATCH_ROWS && bytes < BATCH_BYTES) continue;
    }
    if (heading && rows.length > 0) yield [heading, rows];
    [rows, bytes] = [[], 0];
    if ('table' in line) heading = line;
  }
}

async function load(
  transaction: Sql,
  engine: Engine,
  format: number,
  lines: AsyncIterable<Line>,
): Promise<Counts> {
  const counts: Counts = Object.fromEntries(tablesIn(format).map((table) => [table, 0]));
  const numbered = new Set<string>();
  const untyped = transaction as unknown as Kysely<Record<string, Record<string, unknown>>>;
  for await (const [{ table, columns }, rows] of inBatches(lines)) {
    const before = counts[table];
    if (typeof before !== 'number') throw damaged();
    const values = rows.map(
      (row) =>
        Object.fromEntries(row.map((cell, place) => [columns[place], fromCell(cell)])) as Record<
          string,
          unknown
        >,
    );
    await untyped.insertInto(table).values(values).execute();
    counts[table] = before + rows.length;
    if (columns.includes('serial')) numbered.add(table);
  }
  for (const table of numbered) await engine.resumeSerials?.(transaction, table);
  return counts;
}

/** Fills a database that holds no data, in one transaction, and brings it to this version's format. */
export async function restoreBackup(
  engine: Engine,
  source: Readable,
  skippedTasks: number,
): Promise<Restored> {
  const lines = readLines(source);
  const { format, createdAt } = (await lines.next()).value as Header;
  refuseNewer('backup', format);
  return engine.sql.transaction().execute(async (transaction) => {
    await engine.acquireLock(transaction, 'start-up');
    await engine.allowPauses?.(transaction);
    await clearUnused(transaction, engine);
    await migrate(transaction, engine, format);
    await transaction.deleteFrom('counters').execute();
    const counts = await load(transaction, engine, format, lines);
    await migrate(transaction, engine);
    await transaction
      .insertInto('counters')
      .values({ name: 'tasks', value: skippedTasks })
      .onConflict((known) =>
        known.column('name').doUpdateSet({ value: sql`counters.value + excluded.value` }),
      )
      .execute();
    return { createdAt, counts };
  });
}
