import type { Writable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { constants, createGzip } from 'node:zlib';
import { VERSION } from '../../config/version.js';
import type { Engine } from '../store/engine.js';
import { formatOf, refuseNewer, tablesIn } from '../store/migrations.js';
import type { Sql } from '../store/schema.js';
import { BackupError, type Counts, KIND, type Line, toCell } from './backup-file.js';

/** A row of these may hold a megabyte. */
const BULKY: readonly string[] = ['uploadChunks', 'artifactBodies', 'conversations', 'idempotencyKeys'];

const encode = (lines: readonly Line[]): string => lines.map((line) => `${JSON.stringify(line)}\n`).join('');

async function* textOf(
  engine: Engine,
  snapshot: Sql,
  format: number,
  counts: Counts,
): AsyncGenerator<string> {
  yield encode([{ kind: KIND, format, version: VERSION, createdAt: new Date().toISOString() }]);
  for (const table of tablesIn(format)) {
    let count = 0;
    for await (const rows of engine.readTable(snapshot, table, BULKY.includes(table) ? 8 : 200)) {
      if (count === 0) yield encode([{ table, columns: Object.keys(rows[0] ?? {}) }]);
      yield encode(rows.map((row) => Object.values(row).map(toCell)));
      count += rows.length;
    }
    counts[table] = count;
  }
  yield encode([{ end: true }]);
}

/** Writes the database as it was at one moment. It changes nothing, so it can precede an upgrade's migration. */
export function writeBackup(engine: Engine, target: Writable): Promise<Counts> {
  return engine.inSnapshot(async (snapshot) => {
    const format = await formatOf(snapshot, engine);
    if (format === 0) throw new BackupError('The database is empty: no server has used it.');
    refuseNewer('database', format);
    const counts: Counts = {};
    const gzip = createGzip({ level: constants.Z_BEST_SPEED });
    await pipeline(textOf(engine, snapshot, format, counts), gzip, target);
    return counts;
  });
}
