import { type RawPath, splitRaw } from './raw-paths.js';

export const GITLINK = '160000';

/** With these, `diff-tree` and `diff-index` print what `parseRawDiff` reads, whatever `.gitmodules` says. */
export const RAW_DIFF = ['-r', '-z', '--raw', '--no-abbrev', '--no-renames', '--ignore-submodules=none'];

export interface DiffEntry {
  readonly path: RawPath;
  /** `A`, `D`, `M`, `T`, or `U` for unmerged. A merge commit has one letter for each parent. */
  readonly status: string;
  readonly oldMode: string;
  readonly mode: string;
  readonly oldId: string;
  readonly id: string;
}

export function parseRawDiff(output: Buffer): DiffEntry[] {
  const fields = splitRaw(output);
  const entries: DiffEntry[] = [];
  for (let at = 0; at + 1 < fields.length; at += 2) {
    const words = (fields[at] ?? '').trim().replace(/^:+/, '').split(' ');
    const sides = (words.length - 1) / 2;
    const word = (index: number): string => words.at(index) ?? '';
    const path = fields[at + 1] ?? '';
    entries.push({
      path,
      status: word(-1),
      oldMode: word(0),
      mode: word(sides - 1),
      oldId: word(sides),
      id: word(-2),
    });
  }
  return entries;
}
