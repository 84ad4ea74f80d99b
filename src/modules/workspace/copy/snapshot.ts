import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { paced } from '../../concurrency/paced.js';
import { IndexFile } from '../../git/index-file.js';
import { writeLooseObject } from '../../git/loose-objects.js';
import { copyIndex, entryAt } from '../../git/plain-file.js';
import { fromRaw, joinRaw, type RawPath } from '../../git/raw-paths.js';
import type { Gitlinks } from '../../neighbour/gitlinks.js';
import { factsAfter } from '../trees/checkout.js';
import { Hold } from '../workspace-errors.js';
import { addAsAgent, addPlainly } from './add-files.js';
import { readChanges, withoutDependencies } from './changes.js';
import type { Copy } from './copy.js';
import { faultOf, sortChanges } from './faults.js';
import { endSetup } from './setup-findings.js';
import { beforeSetup, filesLeftAlone, isLeftAlone, readSetupLeft } from './setup-left.js';
import { changesTracking, indexLine, isNewFile, readStaged } from './staged.js';
import type { StagingRepository } from '../staging/staging-repository.js';
import { isUnedited } from './unedited.js';

/** A copy's files as git would commit them. */
export interface Snapshot {
  /** Null when they are those of the commit that the copy was made from. */
  readonly tree: string | null;
  /** An index of that tree, on the staging repository; null when the copy's first index serves. */
  readonly index: string | null;
  readonly gitlinks: Gitlinks;
  readonly ignored: readonly string[];
  /** New folders of installed packages, which are left out. */
  readonly dependencies: readonly string[];
  /** Tracked files whose change by `setup` is left out. */
  readonly changedBySetup: readonly string[];
  readonly nested: readonly string[];
  /** Why the tree is not all of the agent's work, or not only that. */
  readonly fault: Hold | null;
}

/** `work` is what may be committed. `disk` is for putting files back: it has what `setup` left, and passes no filter of the copy's. */
export type View = 'work' | 'disk';

/** Reads the files with the daemon's own index, which knows what they looked like before the agent came. */
export async function takeSnapshot(
  staging: StagingRepository,
  copy: Copy,
  view: View = 'work',
): Promise<Snapshot> {
  const index = join(staging.gitDir, 'index');
  const { objectFormat } = copy.store;
  await endSetup(staging, copy);
  const staged = await readStaged(staging, copy);
  const left = readSetupLeft(copy);
  const alone = view === 'work' ? await filesLeftAlone(copy, left, staged.changes) : [];
  const bySetup = new Set(alone.map(({ path }) => path));
  const tracking = staged.changes.filter(
    (change) =>
      !bySetup.has(change.path) && (staged.normalised.has(change.path) || changesTracking(copy, change)),
  );
  const indexFile = tracking.length > 0 ? index : copy.index;
  if (tracking.length > 0) {
    await copyIndex(copy.index, index);
    const input = joinRaw(tracking.map(indexLine));
    await staging.run(['update-index', '-z', '--index-info'], { workTree: copy.path, indexFile, input });
  }
  const [everything, before] = await Promise.all([
    readChanges(staging, copy, indexFile),
    setImmediate().then(() => IndexFile.read(indexFile, objectFormat)),
  ]);

  const stagedPaths = new Set(staged.changes.map(({ path }) => path));
  const base = tracking.length > 0 ? IndexFile.read(copy.index, objectFormat) : before;
  const status = withoutDependencies(copy, everything, stagedPaths, base);
  const sorted = await sortChanges(copy, {
    ...status,
    changed: await edited(
      copy,
      status.changed.filter((path) => !bySetup.has(path)),
      stagedPaths,
      before,
    ),
    deleted: status.deleted.filter((path) => !bySetup.has(path)),
    nested: status.nested.filter((path) => !isLeftAlone(copy, left, path)),
  });
  if (sorted.deleted.length > 0 && !entryAt(join(copy.path, '.git'))) {
    throw new Hold(
      'copy_damaged',
      `${copy.state.path} has lost its .git along with other files, as if it were being removed. The next attempt puts the missing files back.`,
    );
  }
  const found = {
    gitlinks: new Map(factsAfter(copy.state, copy.state.commit, tracking).gitlinks),
    ignored: status.ignored,
    dependencies: status.dependencies ?? [],
    changedBySetup: alone
      .filter(({ before, filtered }) => before && !filtered)
      .map(({ path }) => fromRaw(path)),
    nested: sorted.nested,
  };
  const isEdited = tracking.length + sorted.files.length + sorted.deleted.length > 0;
  if (!isEdited && alone.length === 0)
    return { ...found, tree: null, index: null, fault: faultOf(staged, sorted) };

  const unread = new Set(tracking.filter(isNewFile).map(({ path }) => path));
  const add = view === 'work' ? addAsAgent : addPlainly;
  const added = await add(staging, copy, sorted.files, (path) =>
    unread.has(path) ? null : before.find(path),
  );
  const earlier = await beforeSetup(staging, copy, alone, sorted.files, base);
  const patched = await before.patched(
    [...unread, ...sorted.files, ...sorted.deleted, ...bySetup],
    [...added.indexes, IndexFile.of(earlier, objectFormat)],
  );
  for await (const object of paced(patched.trees)) writeLooseObject(staging.objectsDir, object);
  patched.write(index);
  return {
    ...found,
    tree: isEdited || alone.some((file) => !base.has(file.path, file.before)) ? patched.tree : null,
    index,
    fault: faultOf(staged, { ...sorted, unreadable: [...sorted.unreadable, ...added.refused] }),
  };
}

/** The changed files, less those that only git's conversions would change and that the agent has not staged. */
async function edited(
  copy: Copy,
  changed: readonly RawPath[],
  staged: ReadonlySet<RawPath>,
  index: IndexFile,
): Promise<RawPath[]> {
  const files: RawPath[] = [];
  for await (const path of paced(changed)) {
    const entry = staged.has(path) ? null : index.find(path);
    if (!entry || !(await isUnedited(copy, entry))) files.push(path);
  }
  return files;
}
