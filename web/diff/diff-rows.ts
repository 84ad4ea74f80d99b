import { diffWordsWithSpace, parsePatch } from 'diff';
import type { ChangedFile } from '../api/types';

export interface CodeRow {
  kind: 'added' | 'deleted' | 'context';
  text: string;
  before: number | null;
  after: number | null;
  /** The line that this one replaces, or is replaced by. */
  partner?: string;
}

export type DiffRow = CodeRow | { kind: 'hunk' | 'note'; text: string };

const COMPARED_CHARACTERS = 500;

const LEFT_OUT = {
  binary_or_large: 'Not shown: the file is binary, or larger than 2 MB.',
  over_limit: 'Not shown: the diff is over its size limit. Read this file with git.',
};

/** Pairs a run of deleted lines with an equally long run of added ones. */
function pairReplacements(rows: DiffRow[]): void {
  const kinds = rows.map(({ kind }) => kind[0]).join('');
  for (const { 1: deleted = '', 2: added = '', index } of kinds.matchAll(/(d+)(a*)/g)) {
    if (deleted.length !== added.length) continue;
    for (let place = index; place < index + deleted.length; place++) {
      const [old, fresh] = [rows[place], rows[place + deleted.length]] as [CodeRow, CodeRow];
      [old.partner, fresh.partner] = [fresh.text, old.text];
    }
  }
}

function patchRows(patch: string): DiffRow[] {
  const rows: DiffRow[] = [];
  for (const { oldStart, oldLines, newStart, newLines, lines } of parsePatch(patch).flatMap(
    ({ hunks }) => hunks,
  )) {
    rows.push({
      kind: 'hunk',
      text: `@@ −${oldLines && oldStart},${oldLines} +${newLines && newStart},${newLines} @@`,
    });
    let [before, after] = [oldStart, newStart];
    for (const line of lines) {
      const text = line.slice(1);
      if (line.startsWith('+')) rows.push({ kind: 'added', text, before: null, after: after++ });
      else if (line.startsWith('-')) rows.push({ kind: 'deleted', text, before: before++, after: null });
      else if (line.startsWith('\\')) rows.push({ kind: 'note', text: 'No newline at the end of the file.' });
      else rows.push({ kind: 'context', text, before: before++, after: after++ });
    }
  }
  pairReplacements(rows);
  return rows;
}

export function diffRows({ patch, leftOut }: ChangedFile): DiffRow[] {
  if (leftOut) return [{ kind: 'note', text: LEFT_OUT[leftOut] }];
  const rows = patchRows(patch ?? '');
  return rows.length > 0 ? rows : [{ kind: 'note', text: 'No line changed.' }];
}

/** A line in pieces, with the words marked in which it differs from a similar partner. */
export function piecesOf({ kind, text, partner }: CodeRow): { value: string; changed: boolean }[] {
  const whole = [{ value: text, changed: false }];
  if (partner === undefined || text.length + partner.length > 2 * COMPARED_CHARACTERS) return whole;
  const changes = kind === 'added' ? diffWordsWithSpace(partner, text) : diffWordsWithSpace(text, partner);
  const pieces = changes
    .filter(({ added, removed }) => (kind === 'added' ? !removed : !added))
    .map(({ value, added, removed }) => ({ value, changed: added || removed }));
  const shared = pieces.reduce((sum, { value, changed }) => sum + (changed ? 0 : value.trim().length), 0);
  return shared * 3 > Math.max(text.trim().length, partner.trim().length) ? pieces : whole;
}
