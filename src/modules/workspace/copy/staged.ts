import { join } from 'node:path';
import { hasCode } from '../../errors/errors.js';
import { IndexFile } from '../../git/index-file.js';
import { copyIndex, entryAt, namesIn } from '../../git/plain-file.js';
import { type DiffEntry, GITLINK, parseRawDiff, RAW_DIFF } from '../../git/raw-diff.js';
import { type RawPath, rawIn } from '../../git/raw-paths.js';
import { allFinished } from '../../mirror/abortable.js';
import type { Copy } from './copy.js';
import type { StagingRepository } from '../staging/staging-repository.js';

/** What the agent's index says and the files cannot: which paths are tracked, in conflict, or left out of a sparse checkout. */
export interface Staged {
  /** Against the commit that the copy was made from. */
  readonly changes: readonly DiffEntry[];
  readonly skipped: readonly RawPath[];
  /** Files that were committed with CRLF and are staged without, which their copy on disk need not show. */
  readonly normalised: ReadonlySet<RawPath>;
}

type Listing = Omit<Staged, 'normalised'>;

const NOTHING: Listing = { changes: [], skipped: [] };

export async function readStaged(staging: StagingRepository, copy: Copy): Promise<Staged> {
  const listing = await readListing(staging, copy);
  return { ...listing, normalised: await findNormalised(staging, copy, listing.changes) };
}

async function findNormalised(
  staging: StagingRepository,
  { repository }: Copy,
  changes: readonly DiffEntry[],
): Promise<Set<RawPath>> {
  const edits = changes.filter(({ status, oldMode }) => 'MT'.includes(status) && oldMode.startsWith('100'));
  if (edits.length === 0) return new Set();
  const indexFile = join(staging.gitDir, 'both-sides');
  const sides = edits.flatMap(({ oldMode, oldId, mode, id }, at) => [
    { path: `old${at}`, mode: oldMode, id: oldId },
    { path: `new${at}`, mode, id },
  ]);
  IndexFile.of(sides, staging.store.objectFormat).write(indexFile);
  const endings = await staging.git.run(
    ['ls-files', '--format=%(eolinfo:index) %(path)'],
    staging.reading(repository.objectsDir, { indexFile }),
  );
  const withCrlf = new Set(endings.match(/(?<=^(crlf|mixed) ).*/gm));
  return new Set(
    edits.filter((_, at) => withCrlf.has(`old${at}`) && !withCrlf.has(`new${at}`)).map(({ path }) => path),
  );
}

async function readListing(staging: StagingRepository, copy: Copy): Promise<Listing> {
  const { repository, state } = copy;
  if (copy.indexUntouched || !repository.intact) return NOTHING;
  const fromIndex = entryAt(repository.index)?.isFile() ? await readIndex(staging, copy) : null;
  const head = repository.head().commit;
  if (fromIndex || !head) return fromIndex ?? NOTHING;
  const diff = await staging.git.bytes(
    ['diff-tree', ...RAW_DIFF, state.commit, head],
    staging.reading(repository.objectsDir),
  );
  return { changes: parseRawDiff(diff), skipped: [] };
}

/** Null when git cannot read it. */
async function readIndex(
  staging: StagingRepository,
  { repository, state, path }: Copy,
): Promise<Listing | null> {
  const indexFile = join(staging.gitDir, 'agent-index');
  await copyIndex(repository.index, indexFile);
  for (const name of namesIn(repository.admin)) {
    const shared = join(repository.admin, name);
    if (name.startsWith('sharedindex.') && entryAt(shared)?.isFile())
      await copyIndex(shared, join(staging.gitDir, name));
  }
  const options = staging.reading(repository.objectsDir, { indexFile });
  try {
    const [diff, listing] = await allFinished([
      staging.git.bytes(['diff-index', '--cached', ...RAW_DIFF, state.commit], options),
      staging.git.bytes(['ls-files', '-z', '-t'], options),
    ]);
    const flagged = [...`\0${listing.toString('latin1')}`.matchAll(/\0S ([^\0]+)/g)].map(
      ([, file = '']) => file,
    );
    return { changes: parseRawDiff(diff), skipped: flagged.filter((file) => !entryAt(rawIn(path, file))) };
  } catch (error) {
    if (hasCode(error, 'git_failed')) return null;
    throw error;
  }
}

export function isNewFile({ mode, status }: DiffEntry): boolean {
  return mode !== GITLINK && status !== 'D';
}

/** The agent's index decides which paths are tracked, and where submodules point. Content comes from the disk. */
export function changesTracking({ path: folder }: Copy, { path, status, mode, oldMode }: DiffEntry): boolean {
  if (status === 'U') return false;
  if (mode !== GITLINK) return status === 'A' || status === 'D' || oldMode === GITLINK;
  // A nested repository whose `.git` has since been removed is a plain folder again.
  return (
    oldMode === GITLINK ||
    !!entryAt(rawIn(folder, `${path}/.git`)) ||
    namesIn(rawIn(folder, path)).length === 0
  );
}

/** A file gets an id that no content has, so that git reads it from the disk. */
export function indexLine({ mode, id, path }: DiffEntry): RawPath {
  return `${mode} ${mode === GITLINK ? id : '1'.repeat(id.length)}\t${path}`;
}
