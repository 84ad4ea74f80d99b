import type { Git, GitOptions } from '../../git/git.js';
import { type DiffEntry, parseRawDiff } from '../../git/raw-diff.js';
import { fromRaw } from '../../git/raw-paths.js';
import { unprocessable } from '../http/api-error.js';
import type { ChangedFile, Diff } from './views.js';

const LISTED_FILES = 3000;
const PATCH_BYTES = 8 * 1024 * 1024;
const WHOLE_PATCH_MIB = 32;
const DIFF = [
  'diff-tree',
  '-r',
  '--find-renames',
  '--no-ext-diff',
  '--no-textconv',
  '--ignore-submodules=none',
];
/** Git then treats a larger file as binary, and does not read it. */
const LARGE_FILES = ['core.bigFileThreshold', '2m'] as const;
const PLAIN_FILE = '100644';

const CHANGES: Record<string, ChangedFile['change']> = { A: 'added', D: 'deleted', R: 'renamed' };

interface Listed extends Omit<ChangedFile, 'patch' | 'leftOut'> {
  binary: boolean;
  /** A change of type, such as from a file to a link, is printed as a deletion and an addition. */
  sections: number;
}

/** `numstat` has the counts of the same files, in the same order. */
function withCounts(entries: readonly DiffEntry[], numstat: string): Listed[] {
  // A rename has an empty name, and then both of its paths.
  const counts = [...numstat.matchAll(/([\d-]+)\t([\d-]+)\t(?:\0[^\0]+\0)?[^\0]+\0/g)];
  return entries.map(({ path, from, status, oldMode, mode }, at) => {
    const [, added, deleted] = counts[at] ?? [];
    const change = CHANGES[status.charAt(0)] ?? 'modified';
    const usual = change === 'deleted' || mode === (change === 'added' ? PLAIN_FILE : oldMode);
    return {
      path: fromRaw(path),
      from: from === undefined ? null : fromRaw(from),
      change,
      mode: usual ? null : mode,
      sections: status === 'T' ? 2 : 1,
      binary: added === '-',
      additions: Number(added) || 0,
      deletions: Number(deleted) || 0,
    };
  });
}

/** The patch's whole sections, as far as the limit goes. A line of content never starts as a section does. */
async function readSections(patch: AsyncIterable<Buffer>): Promise<string[]> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of patch) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > PATCH_BYTES) break;
  }
  const sections = `\n${Buffer.concat(chunks).toString()}`.split('\ndiff --git ').slice(1);
  return size > PATCH_BYTES ? sections.slice(0, -1) : sections;
}

function hunksOf(section: string): string {
  const start = section.indexOf('\n@@ ');
  return start < 0 ? '' : `${section.slice(start + 1).replace(/\n$/, '')}\n`;
}

export async function changedFiles(
  git: Git,
  base: string,
  commit: string,
  location: GitOptions,
): Promise<Pick<Diff, 'files' | 'unlistedFiles'>> {
  const options = { ...location, config: [LARGE_FILES] };
  const [raw, numstat, sections] = await Promise.all([
    git.bytes([...DIFF, '-z', '--raw', base, commit], options),
    git.run([...DIFF, '-z', '--numstat', base, commit], options),
    readSections(git.stream([...DIFF, '--patch', base, commit], options)),
  ]);
  const listed = withCounts(parseRawDiff(raw), numstat);
  let place = 0;
  const files = listed.slice(0, LISTED_FILES).map(({ binary, sections: count, ...file }): ChangedFile => {
    const own = sections.slice(place, (place += count));
    const leftOut = binary ? 'binary_or_large' : own.length < count ? 'over_limit' : null;
    return { ...file, leftOut, patch: leftOut ? null : own.map(hunksOf).join('') };
  });
  return { files, unlistedFiles: listed.length - files.length };
}

/** With binary files, so that `git apply` gives the commit's tree. A part of it would mislead, so a larger one is refused. */
export async function wholePatch(
  git: Git,
  base: string,
  commit: string,
  location: GitOptions,
): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of git.stream([...DIFF, '--patch', '--binary', base, commit], location)) {
    if ((size += chunk.length) > WHOLE_PATCH_MIB * 1024 * 1024)
      throw unprocessable(
        'patch_too_large',
        `The change is larger than ${WHOLE_PATCH_MIB} MiB. Fetch its branch to read it.`,
      );
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
