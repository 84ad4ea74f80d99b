import { Injectable } from '@nestjs/common';
import { CodedError } from '../../errors/errors.js';
import type { Base } from '../../mirror/base.js';
import type { Mirror } from '../../mirror/mirror.js';
import { NeighbourPins } from '../../neighbour/neighbour-pins.js';
import { sizeOf } from '../../process/linux/file-trees.js';
import type { Copy } from '../copy/copy.js';
import { readStaged } from '../copy/staged.js';
import { StagingRepositories } from '../staging/staging-repository.js';
import { PoolLayout } from '../pool-layout.js';
import { SetupMarks } from '../setup/setup-marks.js';
import { Arrangement } from '../task-folder/arrangement.js';
import type { TaskFolder } from '../task-folder/task-folder.js';
import type { SetupPlan, SpareOrder } from '../workspace-types.js';
import { changedPaths, compare, listSpare, outputsWith, storeListing, topmost } from './listing.js';
import { applyMove, handOutIndexes, planMove, treeOf } from './move.js';
import { pinsOf, type PreparedSpare, type SpareRecord } from './prepared-spare.js';
import { checkOutBranch, seal } from './seal.js';

/** What a spare is to be prepared for. */
export interface Target {
  readonly order: SpareOrder;
  readonly key: string;
  readonly mirror: Mirror;
  readonly base: Pick<Base, 'commit' | 'branch'>;
  readonly plan: SetupPlan;
  readonly signal: AbortSignal;
}

type Result = Pick<SpareRecord, 'setup' | 'setupMs' | 'outputs' | 'isTied' | 'bytes'>;

/** Brings a spare that this process holds to the base, and runs `setup` in it where that is needed. */
@Injectable()
export class SpareSetup {
  constructor(
    private readonly layout: PoolLayout,
    private readonly arrangement: Arrangement,
    private readonly neighbours: NeighbourPins,
    private readonly marks: SetupMarks,
    private readonly stagingRepositories: StagingRepositories,
  ) {}

  /** Null when a spare that was prepared before cannot be brought there. Throws when `setup` fails. */
  async prepare(spare: PreparedSpare, target: Target): Promise<SpareRecord | null> {
    const { order, key, mirror, base, plan, signal } = target;
    const earlier = spare.read();
    const stored = this.layout.describe(mirror);
    const folder = spare.open(stored, base.commit, base.branch);
    folder.processes = order.processes;
    const needsSetup = earlier ? await this.move(folder, earlier, target) : true;
    if (needsSetup === null) return null;
    const { pool, repository, chooseNeighbours } = order;
    const request = { publicId: spare.owner, pool, repository, chooseNeighbours, signal };
    await this.arrangement.fill(folder, mirror, request, this.neighbours.configured(pool, signal));

    const pins = pinsOf(folder);
    const isCurrent = earlier && !needsSetup && pins === earlier.pins && earlier.lost.length === 0;
    if (earlier?.isTied && !isCurrent) return null;
    const result = isCurrent ? earlier : await this.runSetup(spare, folder, earlier, target);
    if (!result) return null;
    for (const copy of folder.copies) {
      await seal(copy);
      await treeOf(copy).copyIndexForAgent();
    }
    await storeListing(spare, await listSpare(spare));
    const record = {
      ...result,
      key,
      mirror: stored,
      commit: base.commit,
      pins,
      command: plan.command,
      lost: [],
    };
    spare.write(record);
    return record;
  }

  /** Answers whether `setup` must run again. */
  private move(folder: TaskFolder, record: SpareRecord, target: Target): Promise<boolean | null> {
    const {
      mirror,
      base: { commit },
      plan,
      signal,
    } = target;
    return this.stagingRepositories.with(mirror, { signal }, async (staging) => {
      // Git has lost the commit, say, after the base was rewritten.
      const move = await planMove(staging, folder.soundCopy(), record, commit, plan).catch(() => null);
      if (!move) return null;
      await applyMove(staging, folder, move, { mirror, commit, trusted: commit, signal });
      checkOutBranch(folder, folder.ref);
      handOutIndexes(folder, record);
      return move.needsSetup;
    });
  }

  /** Null when `setup` has not made a lost output again, as one does that goes by a stamp file. */
  private async runSetup(
    spare: PreparedSpare,
    folder: TaskFolder,
    earlier: SpareRecord | null,
    { order, base: { commit }, plan, signal }: Target,
  ): Promise<Result | null> {
    const before = await listSpare(spare);
    const [ranAt, began] = [new Date().toISOString(), performance.now()];
    const place = {
      spare: spare.folder,
      owner: spare.owner,
      path: folder.soundCopy().path,
      sandbox: folder.sandbox,
    };
    const site = { taskFolder: folder, reused: false, forkPoint: commit, runnerFileRevision: commit };
    const port = await this.marks.around(site, () =>
      order.runSetup(plan.command, { ...place, port: earlier?.setup.port ?? null, signal }),
    );
    const head = folder.soundCopy().repository.head();
    if (head.commit !== commit || head.ref !== folder.ref)
      throw new CodedError(
        'spare_unfit',
        'Setup makes a commit or switches the branch, so it runs in each task.',
      );

    const made = changedPaths(compare(before, await listSpare(spare)));
    if (earlier && outputsWith(earlier.lost, made).length < earlier.lost.length) return null;
    const ties = await Promise.all(folder.copies.map((copy) => this.isTied(copy)));
    return {
      setup: { commit, ranAt, port },
      setupMs: Math.max(earlier?.setupMs ?? 0, Math.round(performance.now() - began)),
      outputs: topmost([...(earlier?.outputs ?? []), ...made]),
      isTied: ties.includes(true),
      bytes: await sizeOf(spare.folder),
    };
  }

  private async isTied(copy: Copy): Promise<boolean> {
    const { repository, store } = copy;
    if (repository.definesFilter() || repository.convertsFiles()) return true;
    if (copy.indexUntouched) return false;
    return this.stagingRepositories.with(store, {}, async (staging) => {
      const { changes } = await readStaged(staging, copy);
      const options = staging.reading(repository.objectsDir, { indexFile: repository.index });
      // Any letter but H marks a file that git is told to pass over.
      return changes.length > 0 || /^[^H]/m.test(await staging.git.run(['ls-files', '-v'], options));
    });
  }
}
