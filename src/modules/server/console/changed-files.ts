import type { Git, GitOptions } from '../../git/git.js';
import { ABSENT, type DiffEntry, parseRawDiff } from '../../git/raw-diff.js';
import { fromRaw } from '../../git/raw-paths.js';
import { fileText } from '../../protocol/file-text.js';
import { unprocessable } from '../http/api-error.js';
import type { ChangedFile, Diff } from './diff-views.js';

const LISTED_FILES = 3000;
const PATCH_BYTES = 8 * 1024 * 1024;
/** A generated file starts folded, so a longer patch of one is sent only when it is asked for. */
const GENERATED_CHARACTERS = 20_000;
const WHOLE_MIB = 32;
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
/** Not `.gitattributes`, with which a commit could fold its own files away. */
const GENERATED =
  /(\.lock|\.lockfile|[-.]lock\.(json|ya?ml|hcl)|(^|\/)(go\.sum|npm-shrinkwrap\.json)|\.min\.(js|css)|\.(js|css)\.map|\.pb\.go|_pb2\.py)$/;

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
  return entries.map(({ path, from, status, oldMode, mode, oldId, id }, at) => {
    const [, added, deleted] = counts[at] ?? [];
    const change = CHANGES[status.charAt(0)] ?? 'modified';
    const usual = change === 'deleted' || mode === (change === 'added' ? PLAIN_FILE : oldMode);
    return {
      path: fromRaw(path),
      from: from === undefined ? null : fromRaw(from),
      change,
      mode: usual ? null : mode,
      before: oldMode === ABSENT ? null : oldId,
      after: mode === ABSENT ? null : id,
      generated: GENERATED.test(path),
      sections: status === 'T' ? 2 : 1,
      binary: added === '-',
      additions: Number(added) || 0,
      deletions: Number(deleted) || 0,
    };
  });
}

/** Stops reading once it has more than `limit` bytes. */
async function readUpTo(output: AsyncIterable<Buffer>, limit: number): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of output) {
    chunks.push(chunk);
    if ((size += chunk.length) > limit) break;
  }
  return Buffer.concat(chunks);
}

/** A part would mislead, so what is too large is refused. */
export async function readWhole(output: AsyncIterable<Buffer>, what: 'change' | 'file'): Promise<Buffer> {
  const limit = WHOLE_MIB * 1024 * 1024;
  const content = await readUpTo(output, limit);
  if (content.length <= limit) return content;
  throw unprocessable(
    'patch_too_large',
    `The ${what} is larger than ${WHOLE_MIB} MiB. Fetch its branch to read it.`,
  );
}

/** A line of content never starts as a section does. */
const sectionsOf = (patch: Buffer): string[] => `\n${fileText(patch)}`.split('\ndiff --git ').slice(1);

function hunksOf(section: string): string {
  const start = section.indexOf('\n@@ ');
  return start < 0 ? '' : `${section.slice(start + 1).replace(/\n$/, '')}\n`;
}

export async function changedFiles(
  git: Git,
  base: string,
  commit: string,
  location: GitOptions,
): Promise<Pick<Diff, 'files' | 'unlistedFiles' | 'additions' | 'deletions'>> {
  const [raw, numstat, patch] = await Promise.all([
    git.bytes([...DIFF, '-z', '--raw', base, commit], location),
    git.run([...DIFF, '-z', '--numstat', base, commit], location),
    readUpTo(
      git.stream([...DIFF, '--patch', base, commit], { ...location, config: [LARGE_FILES] }),
      PATCH_BYTES,
    ),
  ]);
  const listed = withCounts(parseRawDiff(raw), numstat);
  const sections = sectionsOf(patch).slice(0, patch.length > PATCH_BYTES ? -1 : undefined);
  let place = 0;
  const files = listed.slice(0, LISTED_FILES).map(({ binary, sections: count, ...file }): ChangedFile => {
    const own = sections.slice(place, (place += count));
    const hunks = own.map(hunksOf).join('');
    const isCut = own.length < count || own.some((section) => section.includes('\nBinary files '));
    const isLong = file.generated && hunks.length > GENERATED_CHARACTERS;
    const leftOut = binary ? 'binary' : isCut || isLong ? 'over_limit' : null;
    return { ...file, leftOut, patch: leftOut ? null : hunks };
  });
  const total = (key: 'additions' | 'deletions'): number => listed.reduce((sum, file) => sum + file[key], 0);
  return {
    files,
    unlistedFiles: listed.length - files.length,
    additions: total('additions'),
    deletions: total('deletions'),
  };
}

/** The hunks of one file, which has two `paths` if it was renamed. */
export async function patchOfFile(
  git: Git,
  range: readonly [base: string, commit: string],
  paths: readonly string[],
  location: GitOptions,
): Promise<string> {
  // A path would also match a folder that has taken the file's place.
  const inFolder = (path: string): string => `:(exclude,glob)${path.replace(/[*?[\\]/g, '\\$&')}/**`;
  const only = paths.flatMap((path) => [`:(literal)${path}`, inFolder(path)]);
  const patch = await readWhole(
    git.stream([...DIFF, '--patch', ...range, '--', ...only], location),
    'change',
  );
  return sectionsOf(patch).map(hunksOf).join('');
}

/** With binary files, so that `git apply` gives the commit's tree. */
export function wholePatch(git: Git, base: string, commit: string, location: GitOptions): Promise<Buffer> {
  return readWhole(git.stream([...DIFF, '--patch', '--binary', base, commit], location), 'change');
}
