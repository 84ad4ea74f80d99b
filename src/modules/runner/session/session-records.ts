import { readdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../errors/errors.js';
import { FileLock } from '../../process/linux/file-lock.js';

const DRAFT = '.draft';

export interface SessionRecord {
  readonly sessionId: string;
  /** Deletes the record. Call it once the session is closed. */
  remove(): Promise<void>;
}

/**
 * One locked file for each session of a principal on this machine. The server cannot tell a killed runner from
 * a live one until its lease runs out; a record that nobody locks tells at once.
 */
export class SessionRecords {
  constructor(private readonly folder: string) {}

  async hold(sessionId: string): Promise<SessionRecord> {
    const path = join(this.folder, encodeURIComponent(sessionId));
    // It gets its name only once it is locked, or a runner that starts just now would take it for dead.
    const lock = await FileLock.take(path + DRAFT);
    await rename(path + DRAFT, path);
    return this.record(sessionId, path, lock);
  }

  /** The records that dead processes left. Each is now held by the caller. */
  async abandoned(): Promise<SessionRecord[]> {
    const names = (await readdir(this.folder).catch(ifMissing)) ?? [];
    const records = await Promise.all(
      names
        .filter((name) => !name.endsWith(DRAFT))
        .map(async (name) => {
          const path = join(this.folder, name);
          const lock = await FileLock.take(path);
          return lock ? [this.record(decodeURIComponent(name), path, lock)] : [];
        }),
    );
    return records.flat();
  }

  private record(sessionId: string, path: string, lock: FileLock | null): SessionRecord {
    return { sessionId, remove: () => rm(path, { force: true }).finally(() => lock?.release()) };
  }
}
