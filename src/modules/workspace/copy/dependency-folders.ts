import { entryAt } from '../../git/plain-file.js';
import { foldersOf, type RawPath, rawIn } from '../../git/raw-paths.js';

/** A file that only a Python or conda environment has in its top folder. */
const MARKERS = ['pyvenv.cfg', 'conda-meta/history'];

/** Whether a package manager fills this folder of the tree. */
function isDependencyFolder(tree: string, folder: RawPath): boolean {
  if (/(^|\/)node_modules$/.test(folder)) return true;
  return folder !== '' && MARKERS.some((name) => entryAt(rawIn(tree, `${folder}/${name}`)));
}

/** The outermost such folders on the way to the paths, apart from those that the repository tracks. */
export function newDependencyFolders(
  tree: string,
  paths: readonly RawPath[],
  isTracked: (folder: RawPath) => boolean,
): Set<RawPath> {
  const found = new Set<RawPath>();
  for (const folder of [...foldersOf(paths)].sort())
    if (!liesIn(found, folder) && !isTracked(folder) && isDependencyFolder(tree, folder)) found.add(folder);
  return found;
}

export function liesIn(folders: ReadonlySet<RawPath>, path: RawPath): boolean {
  return folders.size > 0 && [...foldersOf([path])].some((folder) => folders.has(folder));
}
