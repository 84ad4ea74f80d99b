import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { IndexFile } from '../../git/index-file.js';
import { copyIndex } from '../../git/plain-file.js';
import { readStored, writeStored } from '../stored-json.js';
import { readChanges, withoutDependencies } from './changes.js';
import type { Copy } from './copy.js';
import { filtersOnDisk } from './filters.js';
import { passedOver } from './ignored-output.js';
import {
  type LeftFile,
  relativeStray,
  setupFolder,
  type SetupLeft,
  stampOf,
  writeSetupLeft,
} from './setup-left.js';
import { readStaged } from './staged.js';
import type { StagingRepository } from '../staging/staging-repository.js';
import { contentOf } from './unedited.js';

/** A copy as it was before `setup`. It is stored, so that what a killed `setup` left is still told from work. */
export interface BeforeSetup extends Pick<SetupLeft, 'ignored' | 'others'> {
  /** The work so far; null for none. */
  readonly tree: string | null;
}

const beforeFile = (copy: Copy): string => join(setupFolder(copy), 'before.json');
const indexFile = (copy: Copy): string => join(setupFolder(copy), 'index');

/** The objects of `before.tree` lie on the staging repository, and `index` is an index of it. */
export async function beginSetup(
  staging: StagingRepository,
  copy: Copy,
  before: BeforeSetup,
  index: string,
): Promise<void> {
  mkdirSync(setupFolder(copy), { recursive: true });
  if (before.tree) {
    await staging.moveTo(setupFolder(copy));
    await copyIndex(index, indexFile(copy));
  }
  writeStored(beforeFile(copy), before);
}

/** Records what a `setup` that was begun has left, if there is one. `choose` answers the files that are to stay out. */
export async function endSetup(
  staging: StagingRepository,
  copy: Copy,
  choose?: (files: readonly LeftFile[], before: BeforeSetup) => Promise<readonly LeftFile[]>,
): Promise<void> {
  const before = readStored<BeforeSetup>(beforeFile(copy));
  if (!before) return;
  const left = await findLeft(staging, copy, before);
  writeSetupLeft(copy, { ...left, files: (await choose?.(left.files, before)) ?? left.files });
  for (const file of [beforeFile(copy), indexFile(copy)]) rmSync(file, { force: true });
}

/** All that differs from `before`. No filter runs, so a file that `setup` has deciphered counts too. */
async function findLeft(staging: StagingRepository, copy: Copy, before: BeforeSetup): Promise<SetupLeft> {
  const file = before.tree ? indexFile(copy) : copy.index;
  const index = IndexFile.read(file, copy.store.objectFormat);
  const { changes } = await readStaged(staging, copy);
  const staged = new Map(changes.map(({ path, id }) => [path, id]));
  const everything = await readChanges(staging, copy, file);
  const status = withoutDependencies(copy, everything, new Set(staged.keys()), index);
  const filters = await filtersOnDisk(staging, copy, status.changed);

  const files: LeftFile[] = [];
  for (const path of [...status.changed, ...status.deleted]) {
    const [entry, content] = [index.find(path), await contentOf(copy, path)];
    if (content === (entry && `${entry.mode} ${entry.id}`)) continue;
    files.push({
      path,
      before: entry,
      content,
      stamp: stampOf(copy, path),
      staged: staged.get(path),
      filtered: filters.has(path),
    });
  }
  const strays = copy.state.kind === 'task' ? copy.taskFolder.strays() : [];
  const known = new Set([...before.ignored, ...before.others]);
  const isNew = (path: string): boolean => !known.has(path);
  return {
    files,
    others: [...status.nested, ...strays.map((stray) => relativeStray(copy, stray))].filter(isNew),
    ignored: passedOver(status).filter(isNew),
    endedAt: Date.now() + 1,
  };
}
