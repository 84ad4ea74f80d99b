import { readPlainFile } from '../../git/plain-file.js';
import { foldersOf, joinRaw, type RawPath, rawIn, splitRaw } from '../../git/raw-paths.js';
import type { Copy } from './copy.js';
import type { StagingRepository } from '../staging/staging-repository.js';

const NO_FILTER = ['unspecified', 'unset', 'set', 'lfs'];

/**
 * The filter of each path that has one, by the attributes on disk or by those that the copy was handed out with.
 * LFS does not count, as the daemon's git has that filter itself.
 */
export async function filtersOf(
  staging: StagingRepository,
  copy: Copy,
  paths: readonly RawPath[],
  attributes: 'on disk' | 'handed out' = 'on disk',
): Promise<Map<RawPath, string>> {
  const onDisk = attributes === 'on disk' && copy.present;
  const fields = splitRaw(
    await staging.bytes(['check-attr', '-z', '--stdin', ...(onDisk ? [] : ['--cached']), 'filter'], {
      ...(onDisk && { workTree: copy.path }),
      indexFile: copy.index,
      input: joinRaw(paths),
    }),
  );
  const filters = new Map<RawPath, string>();
  for (let at = 0; at < fields.length; at += 3) {
    const [path = '', , name = ''] = fields.slice(at, at + 3);
    if (!NO_FILTER.includes(name)) filters.set(path, name);
  }
  return filters;
}

/** As `filtersOf`, for files on disk. It costs no process unless an attributes file on the way names a filter. */
export async function filtersOnDisk(
  staging: StagingRepository,
  copy: Copy,
  files: readonly RawPath[],
): Promise<Map<RawPath, string>> {
  const namesFilter = (folder: RawPath): boolean =>
    /filter=(?!lfs\s)/.test(readPlainFile(rawIn(copy.path, `${folder}/.gitattributes`)) ?? '');
  return files.length > 0 && [...foldersOf(files)].some(namesFilter)
    ? filtersOf(staging, copy, files)
    : new Map();
}

/** Those of the files that only the agent's git converts rightly. */
export function needingAgentGit(
  { repository }: Copy,
  files: readonly RawPath[],
  filters: ReadonlyMap<RawPath, string>,
): readonly RawPath[] {
  return files.length > 0 && repository.convertsFiles() ? files : [...filters.keys()];
}
