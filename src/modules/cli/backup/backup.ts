import { randomUUID } from 'node:crypto';
import { createWriteStream, existsSync, fstatSync, rmSync } from 'node:fs';
import { rename } from 'node:fs/promises';
import { once } from 'node:events';
import type { Writable } from 'node:stream';
import { onExit } from 'signal-exit';
import type { Settings } from '../../config/settings.js';
import { messageOf } from '../../errors/errors.js';
import { BackupError, type Counts } from '../../server/backup/backup-file.js';
import { writeBackup } from '../../server/backup/write-backup.js';
import { databaseName, sqliteFile } from '../../server/store/open-engine.js';
import { note } from '../output.js';
import { describeCounts, withEngine } from './with-engine.js';

/** The file gets its name only once it is whole and on the disk. */
async function intoFile(file: string, write: (target: Writable) => Promise<Counts>): Promise<Counts> {
  if (existsSync(file)) throw new BackupError(`${file} exists already. Name a new file.`);
  const draft = `${file}.${randomUUID().slice(0, 8)}.partial`;
  const target = createWriteStream(draft, { flags: 'wx', mode: 0o600, flush: true });
  await once(target, 'open').catch((error: unknown) => {
    throw new BackupError(`${file} cannot be written: ${messageOf(error).replace(/, open .*/s, '')}`);
  });
  // Also after Ctrl-C: a draft holds the same data as a backup.
  onExit(() => rmSync(draft, { force: true }));
  try {
    const counts = await write(target);
    await rename(draft, file);
    return counts;
  } finally {
    target.destroy();
  }
}

/** To a file, Node's own stream takes a write that the disk cut short for a whole one. */
function standardOutput(): Writable {
  const { fd } = process.stdout;
  return fstatSync(fd).isFile() ? createWriteStream('', { fd, flush: true }) : process.stdout;
}

/** `cpa backup`. */
export async function backup(settings: Settings, file: string): Promise<void> {
  if (file === '-' && process.stdout.isTTY)
    throw new BackupError('A backup cannot go to a terminal. Redirect it, and give "docker exec" no -t.');
  if (!settings.host.databaseUrl && !existsSync(sqliteFile(settings)))
    throw new BackupError(
      `There is no database in ${settings.host.dataDir}. Give the server's --data-dir or CONTROL_PLANE_DATABASE_URL.`,
    );
  const write = (target: Writable): Promise<Counts> =>
    withEngine(settings, 'No backup was made', (engine) => writeBackup(engine, target));
  const counts = await (file === '-' ? write(standardOutput()) : intoFile(file, write));
  note(`Backed up ${describeCounts(counts)} from ${databaseName(settings)}.`);
}
