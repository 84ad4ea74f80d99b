import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { inputPathspecs } from '../../config/setup-ahead.js';
import { hasCode } from '../../errors/errors.js';
import type { DiffEntry } from '../../git/raw-diff.js';
import { foldersOf } from '../../git/raw-paths.js';
import { allFinished } from '../../mirror/abortable.js';
import { Copy } from '../copy/copy.js';
import { beginSetup } from '../copy/setup-findings.js';
import type { StagingRepository } from '../staging/staging-repository.js';
import type { TaskFolder } from '../task-folder/task-folder.js';
import { changesBetween, factsAfter, fetchLfs, type TreeRequest } from '../trees/checkout.js';
import { LooseTree } from '../trees/loose-tree.js';
import { rewriteFiles } from '../trees/rewrite.js';
import { dropUnignored } from '../trees/scrub.js';
import type { SetupPlan } from '../workspace-types.js';
import { outputsWith, prefixOf } from './listing.js';
import type { SpareRecord } from './prepared-spare.js';

/** The way of a prepared copy to another commit. */
export interface Move {
  readonly changes: readonly DiffEntry[];
  /** Whether `setup` must run again there. */
  readonly needsSetup: boolean;
}

/** Null when the copy cannot go there with what `setup` has made. It changes nothing. */
export async function planMove(
  staging: StagingRepository,
  copy: Copy,
  record: SpareRecord,
  commit: string,
  { command, inputs }: SetupPlan,
): Promise<Move | null> {
  if (command !== record.command || (record.isTied && commit !== record.commit)) return null;
  const [changes, inputsDiffer] = await allFinished([
    changesBetween(staging, record.commit, commit).catch((error: unknown) =>
      hasCode(error, 'spare_unfit') ? null : Promise.reject(error as Error),
    ),
    differIn(staging, record.setup.commit, commit, inputs),
  ]);
  if (!changes) return null;
  const paths = changes.map(({ path }) => prefixOf(copy) + path);
  const overwritten = outputsWith(record.outputs, paths);
  const [files, aroundOutputs] = [new Set(paths), foldersOf(record.outputs)];
  if (overwritten.some((path) => !files.has(path)) || paths.some((path) => aroundOutputs.has(path)))
    return null;
  // What is no longer ignored must be told from work anew.
  const ignoresDiffer = paths.some((path) => path.endsWith('/.gitignore'));
  return { changes, needsSetup: inputsDiffer || ignoresDiffer || overwritten.length > 0 };
}

/** With no inputs named, any other commit differs. */
async function differIn(
  staging: StagingRepository,
  from: string,
  to: string,
  inputs: readonly string[] | undefined,
): Promise<boolean> {
  if (from === to || !inputs) return from !== to;
  if (inputs.length === 0) return false;
  const args = ['diff-tree', '-r', '--quiet', from, to, '--', ...inputPathspecs(inputs)];
  return !(await staging.git.test(args, staging.options()));
}

export async function applyMove(
  staging: StagingRepository,
  taskFolder: TaskFolder,
  { changes, needsSetup }: Move,
  request: TreeRequest,
): Promise<void> {
  const from = taskFolder.soundCopy();
  const tree = treeOf(from);
  if (from.state.lfs) await fetchLfs(request);
  await rewriteFiles(staging, tree, changes);
  const moved = factsAfter(from.state, request.commit, changes);
  const facts = await dropUnignored(staging, tree, moved, join(staging.gitDir, 'bin'));
  const copy = new Copy(taskFolder, { ...from.state, ...facts }, from.store);
  taskFolder.register(copy);
  // Should `setup` not get to run, all that lies in the copy is still found to be its own.
  if (needsSetup) await beginSetup(staging, copy, { tree: null, ignored: [], others: [] }, copy.index);
}

export function treeOf({ stateDir, path }: Copy): LooseTree {
  return new LooseTree(stateDir, path);
}

/** The agent's index is the daemon's, unless `setup` has made one that matters. */
export function handOutIndexes({ copies }: TaskFolder, { isTied }: SpareRecord): void {
  for (const copy of copies) {
    if (isTied) rmSync(treeOf(copy).agentIndex, { force: true });
    else copy.handOutIndex(treeOf(copy).agentIndex);
  }
}
