import { type RawPath, splitRaw } from './raw-paths.js';

export const GITLINK = '160000';
/** The mode of what is not there. */
export const ABSENT = '000000';

/** With these, `diff-tree` and `diff-index` print what `parseRawDiff` reads, whatever `.gitmodules` says. */
export const RAW_DIFF = ['-r', '-z', '--raw', '--no-abbrev', '--no-renames', '--ignore-submodules=none'];

/** Each commit's entries, oldest first. A merge lists only what differs from all its parents. */
export const RAW_LOG = [
  'log',
  ...RAW_DIFF,
  '--root',
  '-c',
  '--no-show-signature',
  '--reverse',
  '--format=%H',
];

export interface DiffEntry {
  /** Empty outside a log. */
  readonly commit: string;
  readonly path: RawPath;
  /** The earlier path of a rename or a copy, where git was asked to find them. */
  readonly from?: RawPath;
  /** `A`, `D`, `M`, `T`, `U` for unmerged, or `R` and a score. A merge commit has one letter for each parent. */
  readonly status: string;
  readonly oldMode: string;
  readonly mode: string;
  readonly oldId: string;
  readonly id: string;
}

/** Also reads `RAW_LOG`, and tells `onCommit` of each commit in it. */
export function parseRawDiff(output: Buffer, onCommit?: (id: string) => void): DiffEntry[] {
  const fields = splitRaw(output);
  const entries: DiffEntry[] = [];
  let commit = '';
  for (let at = 0; at < fields.length; at++) {
    const field = fields[at]?.trim() ?? '';
    if (!field.startsWith(':')) {
      commit = field || commit;
      if (field) onCommit?.(field);
      continue;
    }
    const words = field.replace(/^:+/, '').split(' ');
    const sides = (words.length - 1) / 2;
    const word = (index: number): string => words.at(index) ?? '';
    const status = word(-1);
    const from = /^[RC]\d+$/.test(status) ? fields[++at] : undefined;
    // Spreading into each entry would make this several times slower, which shows at 50,000 files.
    const entry = {
      commit,
      path: fields[++at] ?? '',
      status,
      oldMode: word(0),
      mode: word(sides - 1),
      oldId: word(sides),
      id: word(-2),
    };
    entries.push(from === undefined ? entry : { ...entry, from });
  }
  return entries;
}
