import { mkdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { ifMissing } from '../../errors/errors.js';
import { ProcessTree } from './process-tree.js';
import { liveProcess } from './process-table.js';

const FOREIGN_RECORD_LIFE_MS = 30 * 86_400_000;
const REAP_GRACE_MS = 2000;

interface Daemon {
  readonly pid: number;
  readonly started: number;
  /** The boot and the PID namespace in which the two numbers mean something. */
  readonly realm: string;
}

interface ProcessRecord {
  readonly version: 1;
  readonly mark: string;
  readonly owner: string;
  readonly daemon: Daemon;
  readonly writtenAt: number;
}

/** A file for each process tree that is running, so that a later daemon can end those of one that was killed. */
export class ProcessLedger {
  readonly daemon: Daemon = {
    pid: process.pid,
    started: liveProcess(process.pid)?.started ?? 0,
    realm: `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()} ${readlinkSync('/proc/self/ns/pid')}`,
  };

  constructor(private readonly folder: string) {}

  add(mark: string, owner: string): void {
    const record: ProcessRecord = { version: 1, mark, owner, daemon: this.daemon, writtenAt: Date.now() };
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    writeFileSync(this.fileOf(mark), JSON.stringify(record));
  }

  remove(mark: string): void {
    rmSync(this.fileOf(mark), { force: true });
  }

  /** Ends the process trees whose daemon is dead, and answers how many processes that was. */
  async reap(owner?: string): Promise<number> {
    const names = (await readdir(this.folder).catch(ifMissing)) ?? [];
    const counts = await Promise.all(
      names.map(async (name) => {
        const record = await this.read(name);
        return record && (owner === undefined || record.owner === owner) ? this.settle(record) : 0;
      }),
    );
    return counts.reduce((sum, count) => sum + count, 0);
  }

  private async settle({ mark, daemon, writtenAt }: ProcessRecord): Promise<number> {
    if (daemon.realm !== this.daemon.realm) {
      // Either its processes ended with their container, or they are a sibling's that cannot be judged from here.
      if (Date.now() - writtenAt > FOREIGN_RECORD_LIFE_MS) await rm(this.fileOf(mark), { force: true });
      return 0;
    }
    if (liveProcess(daemon.pid)?.started === daemon.started) return 0;
    const count = await new ProcessTree(mark, daemon.started).end(REAP_GRACE_MS);
    this.remove(mark);
    return count;
  }

  /** Null for a file that is gone, is still being written, or is not a record. */
  private async read(name: string): Promise<ProcessRecord | null> {
    if (!/^\d{15}\.json$/.test(name)) return null;
    try {
      const record = JSON.parse(await readFile(join(this.folder, name), 'utf8')) as ProcessRecord;
      return record.version === 1 && `${record.mark}.json` === name && record.daemon.realm ? record : null;
    } catch {
      return null;
    }
  }

  private fileOf(mark: string): string {
    return join(this.folder, `${mark}.json`);
  }
}
