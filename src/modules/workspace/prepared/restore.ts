import { chmodSync, chownSync, mkdirSync, renameSync } from 'node:fs';
import { join, posix } from 'node:path';
import { IndexFile } from '../../git/index-file.js';
import { entryAt, namesIn } from '../../git/plain-file.js';
import { foldersOf, fromRaw, type RawPath, rawIn, toRaw } from '../../git/raw-paths.js';
import { type AttributeCalls, attributeCalls } from '../../process/linux/attributes.js';
import { Copy, REPOSITORIES } from '../copy/copy.js';
import { liesIn } from '../copy/dependency-folders.js';
import { forgetChecks } from '../copy/ignored-output.js';
import type { StagingRepositories } from '../staging/staging-repository.js';
import type { TaskFolder } from '../task-folder/task-folder.js';
import { changesBetween, factsAfter } from '../trees/checkout.js';
import { rewriteFiles } from '../trees/rewrite.js';
import { dropUnignored } from '../trees/scrub.js';
import {
  changedPaths,
  compare,
  type Difference,
  isFolder,
  listSpare,
  outputsWith,
  prefixOf,
  readListing,
  type Stamp,
  storeListing,
  topmost,
} from './listing.js';
import { treeOf } from './move.js';
import { pinsOf, type PreparedSpare, type SpareRecord } from './prepared-spare.js';
import { unseal } from './seal.js';

export interface RestoreTools {
  readonly stagingRepositories: StagingRepositories;
  readonly keepPaths: readonly string[];
  /** An empty folder on the same file system, for what is taken out. */
  readonly bin: string;
}

/**
 * Makes a used spare what it was when it last waited. What is untouched stays, what is new goes, and git writes the
 * tracked files again. An output with any change in it goes whole, since an installer repairs only what it misses.
 */
export class Restoration {
  private readonly taskFolder: TaskFolder;
  private taken = 0;

  constructor(
    private readonly spare: PreparedSpare,
    private readonly record: SpareRecord,
    private readonly tools: RestoreTools,
  ) {
    this.taskFolder = spare.open(record.mirror, record.commit);
  }

  /** Throws when the spare is of no more use. */
  async run(): Promise<void> {
    const { spare, record, taskFolder } = this;
    if (pinsOf(taskFolder) !== record.pins) throw new Error('It has other pins now.');
    const difference = compare(await readListing(spare), await listSpare(spare));
    const kept = this.keptFolders(difference);
    const isKept = (path: RawPath): boolean => kept.has(path) || liesIn(kept, path);
    const changed = changedPaths(difference);
    const missing = changed.filter((path) => difference.before.has(path));
    const damaged = new Set(
      outputsWith(
        record.outputs,
        missing.filter((path) => !isKept(path)),
      ),
    );

    this.takeOut([
      `work/${REPOSITORIES}`,
      ...this.tasksState(),
      ...damaged,
      ...changed.filter((path) => !isKept(path)),
    ]);
    const attributes = attributeCalls();
    for (const [path, stamp] of difference.before)
      if (isFolder(stamp) && !isKept(path) && !damaged.has(path) && !liesIn(damaged, path))
        restoreFolder(rawIn(spare.folder, path), stamp, attributes);
    const lost = new Set([...record.lost, ...outputsWith(record.outputs, missing)]);
    for (const copy of taskFolder.copies)
      for (const path of await this.restoreCopy(copy, missing, kept)) lost.add(path);
    if (record.isTied && lost.size > 0) throw new Error('Only a new copy can be set up as it was.');

    await storeListing(spare, await listSpare(spare));
    spare.write({ ...record, lost: [...lost] });
  }

  /** Answers the outputs that it had to write over or delete. */
  private async restoreCopy(
    copy: Copy,
    missing: readonly RawPath[],
    kept: ReadonlySet<RawPath>,
  ): Promise<RawPath[]> {
    const { state, store } = copy;
    const commit = state.kind === 'task' ? this.record.commit : state.commit;
    const prefix = prefixOf(copy);
    const inCopy = (paths: Iterable<RawPath>): RawPath[] =>
      [...paths].filter((path) => path.startsWith(prefix)).map((path) => path.slice(prefix.length));
    await unseal(copy);
    copy.repository.link(store, copy.path);
    forgetChecks(copy);

    return this.tools.stagingRepositories.with(store, {}, async (staging) => {
      const index = IndexFile.read(copy.index, store.objectFormat);
      const changes = await changesBetween(staging, state.commit, commit);
      const entries = [...inCopy(missing).flatMap((path) => index.find(path) ?? []), ...changes];
      const tree = await rewriteFiles(staging, treeOf(copy), [
        ...new Map(entries.map((each) => [each.path, each])).values(),
      ]);
      if (tree !== (await staging.run(['rev-parse', `${commit}^{tree}`])))
        throw new Error('The index is not that of the commit.');

      const wanted = state.kind === 'task' ? inCopy(kept).map(fromRaw) : [];
      const restored = { ...factsAfter(state, commit, changes), kept: wanted };
      const facts = await dropUnignored(staging, treeOf(copy), restored, this.tools.bin);
      this.taskFolder.register(new Copy(this.taskFolder, { ...state, ...facts }, store));
      const dropped = wanted.filter((path) => !facts.kept.includes(path)).map(toRaw);
      const written = [...changes.map(({ path }) => path), ...dropped];
      return outputsWith(
        this.record.outputs,
        written.map((path) => prefix + path),
      );
    });
  }

  /** What the daemon has stored about the task, beside its copies. */
  private tasksState(): RawPath[] {
    const { stateDir, copies } = this.taskFolder;
    return namesIn(stateDir)
      .map((name) => join(stateDir, name))
      .filter((path) => !copies.some((copy) => copy.stateDir === path))
      .map((path) => posix.relative(this.spare.folder, path));
  }

  /** The untracked folders of the task's copy that `KEEP_PATHS` names. */
  private keptFolders({ now, before }: Difference): Set<RawPath> {
    const { keepPaths } = this.tools;
    const copy = this.taskFolder.taskCopy;
    const kept = new Set<RawPath>();
    if (!copy || keepPaths.length === 0) return kept;
    const prefix = prefixOf(copy);
    const index = IndexFile.read(copy.index, copy.store.objectFormat);
    const known = [...now.keys(), ...before.keys(), ...copy.state.kept.map((path) => prefix + toRaw(path))];
    for (const path of [...foldersOf(known.map((each) => `${each}/`))].sort()) {
      const inside = path.slice(prefix.length);
      const isNamed = [inside, posix.basename(inside)].some((name) => keepPaths.includes(fromRaw(name)));
      if (!path.startsWith(prefix) || !isNamed || liesIn(kept, path)) continue;
      const isUntracked = !index.hasFolder(inside) && !index.find(inside);
      if (isUntracked && entryAt(rawIn(this.spare.folder, path))?.isDirectory()) kept.add(path);
    }
    return kept;
  }

  /** Only the topmost paths are touched: the way to the others may lead through a link by now. */
  private takeOut(paths: readonly RawPath[]): void {
    for (const path of topmost(paths)) {
      const entry = rawIn(this.spare.folder, path);
      if (entryAt(entry)) renameSync(entry, join(this.tools.bin, `${++this.taken}`));
    }
  }
}

function restoreFolder(folder: Buffer, stamp: Stamp, attributes: AttributeCalls): void {
  const [mode = '', user, group, recorded = ''] = stamp.slice(1).split(':');
  if (!entryAt(folder)) mkdirSync(folder);
  chownSync(folder, Number(user), Number(group));
  // Only a writable folder's attributes can be changed.
  chmodSync(folder, 0o700);
  attributes.write(folder, recorded);
  chmodSync(folder, parseInt(mode, 8));
}
