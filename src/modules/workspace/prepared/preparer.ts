import { Injectable } from '@nestjs/common';
import { SingleFlight } from '../../concurrency/single-flight.js';
import { CodedError, messageOf } from '../../errors/errors.js';
import { Log } from '../../logging/log.js';
import { sizeOf } from '../../process/linux/file-trees.js';
import { DiskBudget } from '../budget/disk-budget.js';
import { Arrivals } from './arrivals.js';
import type { PreparedSpare } from './prepared-spare.js';
import { Returns } from './returns.js';
import { Shelf, type Shelved } from './shelf.js';
import { SpareSetup, type Target } from './spare-setup.js';

const FIRST_PAUSE_MS = 60_000;
const LONGEST_PAUSE_MS = 3_600_000;
const MEASURE_MS = 5000;
/** A task waits for a spare up to this many times as long as `setup` has taken. */
const PATIENCE = 1.5;

/** What is known of one `setup` in one repository. */
interface Experience {
  failures: number;
  notBefore: number;
  setupMs: number;
  bytes: number;
}

/** Prepares one spare at a time, where the disk has room for it and `setup` has not just failed. */
@Injectable()
export class Preparer {
  private readonly experience = new Map<string, Experience>();

  constructor(
    private readonly shelf: Shelf,
    private readonly arrivals: Arrivals,
    private readonly returns: Returns,
    private readonly setup: SpareSetup,
    private readonly budget: DiskBudget,
    private readonly log: Log,
  ) {}

  /** Works on `stale`, or else makes a new one. Answers the spare that then waits. */
  async prepare(target: Target, stale?: Shelved): Promise<PreparedSpare | null> {
    const name = `${target.key} ${target.plan.command}`;
    const known = this.experience.get(name) ?? { failures: 0, notBefore: 0, setupMs: 0, bytes: 0 };
    this.experience.set(name, known);
    if (Date.now() < known.notBefore || (!stale && !this.budget.hasRoomForSpare(known.bytes))) return null;
    if (stale && !(await this.shelf.hold(stale.spare))) return null;
    const spare = stale?.spare ?? (await this.shelf.create());
    const usualMs = Math.max(known.setupMs, stale?.record.setupMs ?? 0);
    return this.arrivals.expect(target.key, PATIENCE * usualMs, this.workOn(spare, target, known));
  }

  private async workOn(
    spare: PreparedSpare,
    target: Target,
    known: Experience,
  ): Promise<PreparedSpare | null> {
    const earlier = spare.read();
    const full = new AbortController();
    const measure = async (): Promise<void> => {
      known.bytes = Math.max(known.bytes, await sizeOf(spare.folder));
      if (this.budget.wouldRunShort(known.bytes - (earlier?.bytes ?? 0)))
        full.abort(new CodedError('spare_unfit', 'The disk budget has no room for it.'));
    };
    const measuring = new SingleFlight();
    const timer = setInterval(() => void measuring.run(measure).catch(() => null), MEASURE_MS).unref();
    try {
      const record = await this.setup.prepare(spare, {
        ...target,
        signal: AbortSignal.any([target.signal, full.signal]),
      });
      if (!record) {
        await this.shelf.discard(spare);
        return null;
      }
      Object.assign(known, { failures: 0, setupMs: record.setupMs, bytes: record.bytes });
      this.returns.shelve(spare);
      if (record.commit !== earlier?.commit || record.setup.ranAt !== earlier.setup.ranAt)
        this.log.info('A spare is prepared', { commit: record.commit, setupAt: record.setup.commit });
      this.budget.enforceSoon();
      return spare;
    } catch (error) {
      await this.shelf.discard(spare);
      if (!target.signal.aborted) this.backOff(known, error);
      return null;
    } finally {
      clearInterval(timer);
    }
  }

  private backOff(known: Experience, error: unknown): void {
    const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** known.failures++, LONGEST_PAUSE_MS);
    known.notBefore = Date.now() + pauseMs;
    this.log.warn('No spare could be prepared, so tasks run setup themselves', {
      reason: messageOf(error),
      retrySeconds: pauseMs / 1000,
    });
  }
}
