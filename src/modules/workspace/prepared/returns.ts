import { type BeforeApplicationShutdown, Injectable } from '@nestjs/common';
import { tidyFolder } from '../../config/pool-rules.js';
import { Settings } from '../../config/settings.js';
import { Log } from '../../logging/log.js';
import { ScratchSpace } from '../../mirror/scratch-space.js';
import { StagingRepositories } from '../staging/staging-repository.js';
import { Arrivals } from './arrivals.js';
import { isOutdated, type PreparedSpare, type SpareRecord } from './prepared-spare.js';
import { Restoration } from './restore.js';
import { Shelf } from './shelf.js';

const RESTORE_MS = 60_000;

/** Takes prepared spares back from their tasks. Any doubt discards one. */
@Injectable()
export class Returns implements BeforeApplicationShutdown {
  /** Those that this process has shelved. Any other may have met a power cut, or a cleaner of old files. */
  private readonly vouched = new Set<string>();

  constructor(
    private readonly shelf: Shelf,
    private readonly arrivals: Arrivals,
    private readonly scratch: ScratchSpace,
    private readonly stagingRepositories: StagingRepositories,
    private readonly settings: Settings,
    private readonly log: Log,
  ) {}

  /** The task loses its folder in one step. With `recycle`, the spare is then restored in the background. */
  async takeBack(folder: string, publicId: string, recycle: boolean): Promise<void> {
    const spare = this.shelf.at(folder);
    if (!(await this.shelf.takeBack(spare, publicId))) return this.shelf.unlink(publicId);
    const record = spare.read();
    // One more than there are runs, so that the next task finds one while the last one's is being restored.
    const hasRoom = record && this.shelf.waiting(record.key).length <= this.settings.runner.concurrency;
    if (recycle && hasRoom && !isOutdated(record)) void this.restore(spare, record);
    else await this.shelf.discard(spare);
  }

  isVouched({ name }: PreparedSpare): boolean {
    return this.vouched.has(name);
  }

  /** Has a waiting spare of another process's looked over. */
  async verify(spare: PreparedSpare): Promise<void> {
    if (!(await this.shelf.hold(spare))) return;
    const record = spare.read();
    await (record ? this.restore(spare, record) : this.shelf.discard(spare));
  }

  /** For one that this process holds, and has made or restored. */
  shelve(spare: PreparedSpare): void {
    this.vouched.add(spare.name);
    this.shelf.put(spare);
  }

  /** So that the next process finds the spares. */
  beforeApplicationShutdown(): Promise<void> {
    return this.arrivals.settle();
  }

  /** Never rejects. */
  private restore(spare: PreparedSpare, record: SpareRecord): Promise<void> {
    const { stagingRepositories } = this;
    const keepPaths = this.settings.pool.keepPaths.map(tidyFolder);
    const restoring = this.scratch
      .with((bin) => new Restoration(spare, record, { stagingRepositories, keepPaths, bin }).run())
      .then(() => this.shelve(spare))
      .catch((err: unknown) => {
        this.log.debug('A prepared spare was discarded', { err });
        return this.shelf.discard(spare);
      })
      .catch((err: unknown) => this.log.warn('A prepared spare could not be discarded', { err }));
    return this.arrivals.expect(record.key, RESTORE_MS, restoring);
  }
}
