import { join } from 'node:path';
import { hasCode } from '../../config/errors.js';
import { indexOf, writeIndex } from '../../git/index-file.js';
import { copyIndex, entryAt, namesIn } from '../../git/plain-file.js';
import { type DiffEntry, parseRawDiff, RAW_DIFF } from '../../git/raw-diff.js';
import { type RawPath, rawIn } from '../../git/raw-paths.js';
import { allFinished } from '../../mirror/abortable.js';
import type { Copy } from './copy.js';
import type { Workbench } from './workbench.js';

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

export async function readStaged(bench: Workbench, copy: Copy): Promise<Staged> {
  const listing = await readListing(bench, copy);
  return { ...listing, normalised: await findNormalised(bench, copy, listing.changes) };
}

async function findNormalised(
  bench: Workbench,
  { repository }: Copy,
  changes: readonly DiffEntry[],
): Promise<Set<RawPath>> {
  const edits = changes.filter(({ status, oldMode }) => 'MT'.includes(status) && oldMode.startsWith('100'));
  if (edits.length === 0) return new Set();
  const indexFile = join(bench.gitDir, 'both-sides');
  const sides = edits.flatMap(({ oldMode, oldId, mode, id }, at) => [
    { path: `old${at}`, mode: oldMode, id: oldId },
    { path: `new${at}`, mode, id },
  ]);
  writeIndex(indexFile, indexOf(sides, bench.store.objectFormat));
  const endings = await bench.git.run(
    ['ls-files', '--format=%(eolinfo:index) %(path)'],
    bench.reading(repository.objectsDir, { indexFile }),
  );
  const withCrlf = new Set(endings.match(/(?<=^(crlf|mixed) ).*/gm));
  return new Set(
    edits.filter((_, at) => withCrlf.has(`old${at}`) && !withCrlf.has(`new${at}`)).map(({ path }) => path),
  );
}

async function readListing(bench: Workbench, copy: Copy): Promise<Listing> {
  const { repository, state } = copy;
  if (copy.indexUntouched || !repository.intact) return NOTHING;
  const fromIndex = entryAt(repository.index)?.isFile() ? await readIndex(bench, copy) : null;
  const head = repository.head().commit;
  if (fromIndex || !head) return fromIndex ?? NOTHING;
  const diff = await bench.git.bytes(
    ['diff-tree', ...RAW_DIFF, state.commit, head],
    bench.reading(repository.objectsDir),
  );
  return { changes: parseRawDiff(diff), skipped: [] };
}

/** Null when git cannot read it. */
async function readIndex(bench: Workbench, { repository, state, path }: Copy): Promise<Listing | null> {
  const indexFile = join(bench.gitDir, 'agent-index');
  await copyIndex(repository.index, indexFile);
  for (const name of namesIn(repository.admin)) {
    const shared = join(repository.admin, name);
    if (name.startsWith('sharedindex.') && entryAt(shared)?.isFile())
      await copyIndex(shared, join(bench.gitDir, name));
  }
  const options = bench.reading(repository.objectsDir, { indexFile });
  try {
    const [diff, listing] = await allFinished([
      bench.git.bytes(['diff-index', '--cached', ...RAW_DIFF, state.commit], options),
      bench.git.bytes(['ls-files', '-z', '-t'], options),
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
