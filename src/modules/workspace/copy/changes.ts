import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import type { GitOptions } from '../../git/git.js';
import type { IndexFile } from '../../git/index-file.js';
import { entryAt, replaceFile } from '../../git/plain-file.js';
import { foldersOf, fromRaw, type RawPath, rawIn, toRaw } from '../../git/raw-paths.js';
import { AgentGit } from './agent-git.js';
import type { Copy } from './copy.js';
import { liesIn, newDependencyFolders } from './dependency-folders.js';
import type { StagingRepository } from '../staging/staging-repository.js';
import { readStatus, type Status } from './status.js';

const OWN_IGNORE_FILE = 'file=$(git config --path core.excludesFile) && cat "$file"; true';
const [READ, SEARCH] = [0o400, 0o100];

/** How a copy's files differ from an index, under all the ignore rules that the agent's git follows. */
export async function readChanges(
  staging: StagingRepository,
  copy: Copy,
  indexFile: string,
): Promise<Status> {
  const { repository } = copy;
  const named = repository.namesIgnoreFile() ? await AgentGit.of(staging, copy)?.run(OWN_IGNORE_FILE) : null;
  const patterns = [...(named ?? []), repository.excludes()].join('\n');
  if (patterns) replaceFile(join(staging.gitDir, 'info/exclude'), patterns);
  const where: GitOptions = {
    workTree: copy.path,
    indexFile,
    config: [['core.excludesFile', await staging.git.globalIgnoreFile()]],
  };
  for (;;) {
    const status = await readStatus(staging, where, copy.state.commit);
    if (!regainSearch(copy, status)) return status;
  }
}

/** A folder with a file's mode, as `chmod -R 644` leaves it, shows its names and nothing more. Answers whether there was one. */
function regainSearch({ path: tree }: Copy, { changed, deleted, unreadable }: Status): boolean {
  const folders = [...foldersOf([...changed, ...deleted, ...unreadable.map(toRaw)])].sort();
  const closed = new Set<RawPath>();
  let regained = false;
  for (const folder of folders) {
    const stats = liesIn(closed, folder) ? undefined : entryAt(rawIn(tree, folder));
    if (stats?.isDirectory() && (stats.mode & (READ | SEARCH)) === READ) {
      chmodSync(rawIn(tree, folder), stats.mode | SEARCH);
      regained = true;
    } else if (!stats?.isDirectory() || !(stats.mode & SEARCH)) closed.add(folder);
  }
  return regained;
}

/** Counts a new `node_modules` or virtual environment as ignored, apart from the files in it that are `staged`. */
export function withoutDependencies(
  copy: Copy,
  status: Status,
  staged: ReadonlySet<RawPath>,
  base: IndexFile,
): Status {
  const inside = [...status.changed.filter((path) => !staged.has(path)), ...status.nested.map(toRaw)];
  const folders = newDependencyFolders(copy.path, inside, (folder) => base.hasFolder(folder));
  if (folders.size === 0) return status;
  const isOutside = (path: string): boolean => !liesIn(folders, toRaw(path));
  return {
    ...status,
    changed: status.changed.filter((path) => staged.has(path) || !liesIn(folders, path)),
    nested: status.nested.filter(isOutside),
    ignored: status.ignored.filter(isOutside),
    dependencies: [...folders].map((folder) => `${fromRaw(folder)}/`),
  };
}
