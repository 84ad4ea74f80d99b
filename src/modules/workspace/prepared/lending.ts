import { basename } from 'node:path';
import { Injectable } from '@nestjs/common';
import { Log } from '../../logging/log.js';
import type { Mirror } from '../../mirror/mirror.js';
import { readSetupLeft } from '../copy/setup-left.js';
import { StagingRepositories } from '../staging/staging-repository.js';
import { baseFileReader, runnerFileRevision } from '../describe-workspace.js';
import { baselineOf, baselineRevision } from '../setup/follows-work.js';
import type { TaskFolder } from '../task-folder/task-folder.js';
import type { TaskRecord } from '../task-folder/task-record.js';
import type { AcquireRequest, SetupRun } from '../workspace-types.js';
import { Arrivals } from './arrivals.js';
import { applyMove, handOutIndexes, planMove } from './move.js';
import { isOutdated, pinsOf, type PreparedSpare, type SpareRecord } from './prepared-spare.js';
import { Returns } from './returns.js';
import { checkOutBranch } from './seal.js';
import { Shelf, type Shelved } from './shelf.js';

export interface Loan {
  readonly record: SpareRecord;
  /** Whether the task's tree differs in anything that `setup` depends on. */
  readonly needsSetup: boolean;
}

/** Once the pins are placed: records where the task's copy is, and answers the `setup` that need not run again. */
export function settleLoan(taskFolder: TaskFolder, loan: Loan | null): SetupRun | null {
  const spare = taskFolder.spare ? basename(taskFolder.spare) : undefined;
  const isCurrent = loan && !loan.needsSetup && loan.record.pins === pinsOf(taskFolder);
  const baseline = isCurrent && baselineFromSpare(taskFolder);
  if (baseline || spare !== taskFolder.record.spare) taskFolder.update({ spare, ...baseline });
  return isCurrent ? loan.record.setup : null;
}

/** What the task's first `setup` would have learnt. */
function baselineFromSpare(taskFolder: TaskFolder): Pick<TaskRecord, 'setupBaseline'> | null {
  const { record } = taskFolder;
  if (record.tip !== record.forkPoint) return null;
  const revision = baselineRevision(record.forkPoint, runnerFileRevision(record));
  return { setupBaseline: { revision, files: baselineOf(readSetupLeft(taskFolder.soundCopy()).files) } };
}

/** Gives a task a prepared spare for its task folder. */
@Injectable()
export class Lending {
  constructor(
    private readonly shelf: Shelf,
    private readonly arrivals: Arrivals,
    private readonly returns: Returns,
    private readonly stagingRepositories: StagingRepositories,
    private readonly log: Log,
  ) {}

  /** Null when there is none that fits. A spare that fails on the way costs the task only the time. */
  async lend(taskFolder: TaskFolder, mirror: Mirror, request: AcquireRequest): Promise<Loan | null> {
    const { tip, forkPoint, spare: earlier } = taskFolder.record;
    if (taskFolder.exists) return null;
    if (taskFolder.spare) {
      // A person has deleted the spare. A copy made through its link would have no home folder.
      await this.shelf.unlink(taskFolder.publicId);
      taskFolder.locate();
    }
    if (!request.setupAhead) return null;
    if (request.resumesSession && tip !== forkPoint && !earlier) return null;
    const spare = await this.holdBest(this.shelf.keyOf(mirror, request.repository), taskFolder, request);
    if (!spare) return null;
    try {
      const loan = await this.bringToTip(spare, taskFolder, mirror, request);
      if (!loan) {
        this.shelf.put(spare);
        return null;
      }
      const folder = spare.open(loan.record.mirror, tip);
      checkOutBranch(folder, taskFolder.ref);
      handOutIndexes(folder, loan.record);
      // Last, so that a killed process leaves the task a whole copy or none.
      this.shelf.lend(spare, taskFolder.publicId);
      taskFolder.locate();
      if (!loan.record.isTied) for (const copy of taskFolder.copies) copy.trustIndex();
      return loan;
    } catch (err) {
      if (taskFolder.exists) throw err;
      this.log.debug('A prepared spare was discarded', { err });
      await this.shelf.discard(spare);
      return null;
    }
  }

  private async holdBest(
    key: string,
    { record: task }: TaskFolder,
    { resumesSession, signal }: AcquireRequest,
  ): Promise<PreparedSpare | null> {
    const rank = ({ spare, record }: Shelved): number =>
      (resumesSession && spare.name === task.spare ? 4 : 0) +
      (record.commit === task.tip ? 2 : 0) +
      (record.commit === task.base ? 1 : 0);
    for (;;) {
      const [best] = this.shelf
        .waiting(key)
        .filter(({ record }) => record.lost.length === 0 && !isOutdated(record))
        .sort((one, other) => rank(other) - rank(one));
      if (!best) {
        if (!(await this.arrivals.next(key, signal))) return null;
      } else if (!this.returns.isVouched(best.spare)) await this.returns.verify(best.spare);
      else if (await this.shelf.hold(best.spare)) return best.spare;
    }
  }

  /** Null, with nothing changed, when the spare does not fit the task. */
  private async bringToTip(
    spare: PreparedSpare,
    task: TaskFolder,
    mirror: Mirror,
    { setupAhead, signal }: AcquireRequest,
  ): Promise<Loan | null> {
    const record = spare.read();
    const { tip, base } = task.record;
    if (!record || record.lost.length > 0) return null;
    if (tip === record.commit && runnerFileRevision(task.record) === tip)
      return { record, needsSetup: false };

    // A bad runner file is reported by the run, which reads it again.
    const plan = await setupAhead?.(baseFileReader(task)).catch(() => null);
    const folder = spare.open(record.mirror, record.commit);
    return this.stagingRepositories.with(mirror, { signal }, async (staging) => {
      const move = plan && (await planMove(staging, folder.soundCopy(), record, tip, plan));
      if (!move) return null;
      await applyMove(staging, folder, move, { mirror, commit: tip, trusted: base, signal });
      return { record, needsSetup: move.needsSetup };
    });
  }
}
