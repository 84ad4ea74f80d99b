import { rmdirSync, rmSync } from 'node:fs';
import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { hasCode } from '../../config/errors.js';
import { type IndexEntry, IndexFile } from '../../git/index-file.js';
import { foldersOf, joinRaw, rawIn } from '../../git/raw-paths.js';
import type { Workbench } from '../copy/workbench.js';
import type { LooseTree } from './loose-tree.js';

const DELETED = '000000';

/** Writes or deletes the named files of a tree, and brings its indexes up to date. The cost is that of those files. */
export async function rewriteFiles(bench: Workbench, loose: LooseTree, index: Promise<IndexFile> | IndexFile, entries: readonly IndexEntry[]): Promise<void> {
  const written = entries.filter(({ mode }) => mode !== DELETED);
  for (const { path } of entries) rmSync(rawIn(loose.tree, path), { force: true, recursive: true });
  const emptied = foldersOf(entries.filter(({ mode }) => mode === DELETED).map(({ path }) => path));
  for (const folder of [...emptied].sort().reverse()) if (folder) removeIfEmpty(rawIn(loose.tree, folder));

  const [whole, fresh] = await Promise.all([index, written.length > 0 ? checkOutFiles(bench, loose, written) : null]);
  const content = Buffer.concat(whole.patched(entries.map(({ path }) => path), fresh));
  await Promise.all([loose.index, loose.agentIndex].map(async (file) => {
    // Some file systems flush a file that is truncated and written again.
    await rm(file, { force: true });
    await writeFile(file, content);
  }));
}

/** Git applies line endings and filters, and notes in a small index what each file looks like. */
async function checkOutFiles(bench: Workbench, { tree }: LooseTree, entries: readonly IndexEntry[]): Promise<IndexFile> {
  const where = { workTree: tree, indexFile: join(bench.gitDir, 'few') };
  const input = joinRaw(entries.map(({ mode, id, path }) => `${mode} ${id}\t${path}`));
  await bench.run(['update-index', '-z', '--index-info'], { ...where, input });
  await bench.run(['checkout-index', '--all', '--index'], where);
  const index = await IndexFile.read(where.indexFile, bench.store.objectFormat);
  if (index.size !== entries.length) throw new Error('Git has refused a path.');
  return index;
}

function removeIfEmpty(folder: Buffer): void {
  try {
    rmdirSync(folder);
  } catch (error) {
    if (!hasCode(error, 'ENOTEMPTY', 'ENOENT')) throw error;
  }
}
