import { rmdirSync, rmSync } from 'node:fs';
import { hasCode } from '../../errors/errors.js';
import { type IndexEntry, IndexFile } from '../../git/index-file.js';
import { ABSENT } from '../../git/raw-diff.js';
import { foldersOf, rawIn } from '../../git/raw-paths.js';
import type { StagingRepository } from '../staging/staging-repository.js';
import type { LooseTree } from './loose-tree.js';

/** Wider than git's own rule. A tree with such a name goes through a fresh checkout, where git judges it. */
const DOUBTFUL = /(^|[/\\])(\.{0,2}|(\.git|git~1)[ .]*|\.gitmodules[ .]+)([/\\:]|$)/i;

/**
 * Writes or deletes the named files of a tree, at the cost of those files alone, and brings its indexes
 * up to date. Answers the id of the tree that they then describe.
 */
export async function rewriteFiles(
  staging: StagingRepository,
  loose: LooseTree,
  entries: readonly IndexEntry[],
): Promise<string> {
  if (entries.some(({ path }) => DOUBTFUL.test(path))) throw new Error('A path is not plainly safe.');
  const written = entries.filter(({ mode }) => mode !== ABSENT);
  const deleted = entries.filter(({ mode }) => mode === ABSENT).map(({ path }) => path);
  // A link goes before the paths that would lead through it.
  const paths = entries.map(({ path }) => path).sort();
  for (const path of paths) rmSync(rawIn(loose.tree, path), { force: true, recursive: true });
  for (const folder of [...foldersOf(deleted)].sort().reverse())
    if (folder) removeIfEmpty(rawIn(loose.tree, folder));

  const writing =
    written.length > 0
      ? staging.onFewFiles(loose.tree, written, ['checkout-index', '--all', '--index'])
      : null;
  writing?.catch(() => undefined);
  const whole = IndexFile.read(loose.index, staging.store.objectFormat);
  const patched = await whole.patched(paths, writing ? [(await writing).index] : []);
  for (const file of [loose.index, loose.agentIndex]) patched.write(file);
  return patched.tree;
}

function removeIfEmpty(folder: Buffer): void {
  try {
    rmdirSync(folder);
  } catch (error) {
    if (!hasCode(error, 'ENOTEMPTY', 'ENOENT')) throw error;
  }
}
