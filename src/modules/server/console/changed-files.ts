import type { Git, GitOptions } from '../../git/git.js';
import type { ChangedFile, Diff } from './views.js';

const LISTED_FILES = 3000;
const PATCH_BYTES = 8 * 1024 * 1024;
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

/** Reads `-z --raw --numstat`: first each file's modes and paths, then each file's counts. */
function parseListing(listing: string): Listed[] {
  const fields = listing.split('\0').reverse();
  const next = (): string => fields.pop() ?? '';
  const heads = [];
  while (fields.at(-1)?.startsWith(':')) {
    const [before, mode = '', , , status = ''] = next().slice(1).split(' ');
    const change = CHANGES[status.charAt(0)] ?? 'modified';
    const usual = change === 'deleted' || mode === (change === 'added' ? PLAIN_FILE : before);
    const from = change === 'renamed' ? next() : null;
    heads.push({ path: next(), from, change, mode: usual ? null : mode, sections: status === 'T' ? 2 : 1 });
  }
  return heads.map((head) => {
    const [added, deleted] = next().split('\t');
    if (head.from !== null) fields.length -= 2;
    return { ...head, binary: added === '-', additions: Number(added) || 0, deletions: Number(deleted) || 0 };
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
  const [listed, sections] = await Promise.all([
    git.run([...DIFF, '-z', '--raw', '--numstat', base, commit], options).then(parseListing),
    readSections(git.stream([...DIFF, '--patch', base, commit], options)),
  ]);
  let place = 0;
  const files = listed.slice(0, LISTED_FILES).map(({ binary, sections: count, ...file }): ChangedFile => {
    const own = sections.slice(place, (place += count));
    const leftOut = binary ? 'binary_or_large' : own.length < count ? 'over_limit' : null;
    return { ...file, leftOut, patch: leftOut ? null : own.map(hunksOf).join('') };
  });
  return { files, unlistedFiles: listed.length - files.length };
}
