import { open } from 'node:fs/promises';
import type { Readable } from 'node:stream';
import type { Settings } from '../../config/settings.js';
import { messageOf } from '../../errors/errors.js';
import { findLocalServer } from '../../host/local-server.js';
import { BackupError } from '../../server/backup/backup-file.js';
import { restoreBackup } from '../../server/backup/restore-backup.js';
import { databaseName } from '../../server/store/open-engine.js';
import { print } from '../output.js';
import { describeCounts, withEngine } from './with-engine.js';

async function sourceOf(file: string): Promise<Readable> {
  if (file === '-') return process.stdin;
  const handle = await open(file).catch((error: unknown) => {
    throw new BackupError(`The backup cannot be read: ${messageOf(error)}`);
  });
  return handle.createReadStream();
}

/** `cpa restore`. */
export async function restore(settings: Settings, file: string, skippedTasks: number): Promise<void> {
  if (!settings.host.databaseUrl && findLocalServer(settings))
    throw new BackupError(
      `A server is using ${settings.host.dataDir}. Stop it, or name another folder with --data-dir.`,
    );
  const source = await sourceOf(file);
  const { counts, createdAt } = await withEngine(settings, 'Nothing was restored', (engine) =>
    restoreBackup(engine, source, skippedTasks),
  ).finally(() => source.destroy());
  print(`Restored ${describeCounts(counts)}, as of ${createdAt}, to ${databaseName(settings)}.`);
}
