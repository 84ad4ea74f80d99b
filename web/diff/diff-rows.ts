import { parsePatch, type StructuredPatchHunk as Hunk } from 'diff';
import type { ChangedFile } from '../api/types';

export interface CodeRow {
  kind: 'added' | 'deleted' | 'context';
  text: string;
  before: number | null;
  after: number | null;
  /** Lines of one side that follow each other, of which this is the one `at`. They are coloured together. */
  block: string[];
  at: number;
  /** The line that this one replaces, or is replaced by. */
  partner?: string;
}

/** Unchanged lines that are not on show. */
export interface GapRow {
  kind: 'gap';
  /** The number of hunks above it. */
  gap: number;
  /** Null at the end of a file that has not been read. */
  hidden: number | null;
}

export type DiffRow = CodeRow | GapRow | { kind: 'note'; text: string } | { kind: 'left-out' };

/** The file as it is now, and how many lines are shown from each edge of each gap. */
export interface Context {
  lines: string[];
  shown: Record<number, number>;
}

const BLOCK_LINES = 200;
/** What git prints around a change. */
const CONTEXT_LINES = 3;

export const isCode = (row: { kind: string }): row is CodeRow => 'block' in row;

/** Numbers the lines that follow a place in the file. */
class RowWriter {
  readonly rows: DiffRow[] = [];
  before = 1;
  after = 1;
  private blocks: Record<'before' | 'after', string[]> = { before: [], after: [] };

  line(kind: CodeRow['kind'], text: string): void {
    if (Math.max(this.blocks.before.length, this.blocks.after.length) >= BLOCK_LINES) this.skip(0);
    if (kind !== 'added') this.blocks.before.push(text);
    if (kind !== 'deleted') this.blocks.after.push(text);
    const block = this.blocks[kind === 'deleted' ? 'before' : 'after'];
    const before = kind === 'added' ? null : this.before++;
    const after = kind === 'deleted' ? null : this.after++;
    this.rows.push({ kind, text, before, after, block, at: block.length - 1 });
  }

  hunk({ oldStart, newStart, lines }: Hunk): void {
    [this.before, this.after] = [oldStart, newStart];
    for (const line of lines) {
      if (line.startsWith('\\')) this.rows.push({ kind: 'note', text: 'No newline at the end of the file.' });
      else
        this.line(
          line.startsWith('+') ? 'added' : line.startsWith('-') ? 'deleted' : 'context',
          line.slice(1),
        );
    }
  }

  /** The unchanged lines up to `end`, which is the next hunk's first, or null for the end of the file. */
  gap(gap: number, end: number | null, context: Context | undefined): void {
    const size = end === null ? context && context.lines.length + 1 - this.after : end - this.after;
    if (size === undefined) return void this.rows.push({ kind: 'gap', gap, hidden: null });
    if (size <= 0) return;
    const shown = context?.shown[gap] ?? 0;
    const top = gap === 0 ? 0 : Math.min(shown, size);
    const bottom = end === null ? 0 : Math.min(shown, size - top);
    const show = (count: number): void => {
      for (const text of context?.lines.slice(this.after - 1, this.after - 1 + count) ?? [])
        this.line('context', text);
    };
    show(top);
    if (size > top + bottom) {
      this.rows.push({ kind: 'gap', gap, hidden: size - top - bottom });
      this.skip(size - top - bottom);
    }
    show(bottom);
  }

  private skip(lines: number): void {
    this.before += lines;
    this.after += lines;
    this.blocks = { before: [], after: [] };
  }
}

/** Each run of deleted lines with the added ones that follow it. Either may be empty. */
export function* replacements(
  rows: DiffRow[],
): Generator<{ from: number; deleted: CodeRow[]; added: CodeRow[] }> {
  const kinds = rows.map(({ kind }) => kind[0]).join('');
  for (const { 0: run, 1: deleted = '', index: from } of kinds.matchAll(/(?=[da])(d*)a*/g)) {
    const lines = rows.slice(from, from + run.length) as CodeRow[];
    yield { from, deleted: lines.slice(0, deleted.length), added: lines.slice(deleted.length) };
  }
}

function mayGoOn({ lines }: Hunk): boolean {
  return lines.length > CONTEXT_LINES && lines.slice(-CONTEXT_LINES).every((line) => line.startsWith(' '));
}

export function diffRows(
  { patch, leftOut }: Pick<ChangedFile, 'patch' | 'leftOut'>,
  context?: Context,
): DiffRow[] {
  if (leftOut) return [{ kind: 'left-out' }];
  const hunks = parsePatch(patch ?? '').flatMap((file) => file.hunks);
  if (hunks.length === 0) return [{ kind: 'note', text: 'No line changed.' }];
  const writer = new RowWriter();
  hunks.forEach((hunk, index) => {
    writer.gap(index, hunk.newStart, context);
    writer.hunk(hunk);
  });
  if (hunks.slice(-1).some(mayGoOn)) writer.gap(hunks.length, null, context);
  for (const { deleted, added } of replacements(writer.rows))
    deleted.forEach((old, place) => {
      const fresh = added[place];
      if (fresh) [old.partner, fresh.partner] = [fresh.text, old.text];
    });
  return writer.rows;
}

/** Whether some lines end in CRLF and others in LF, which then has to be visible. */
export function hasMixedEndings(rows: DiffRow[]): boolean {
  return new Set(rows.filter(isCode).map(({ text }) => text.endsWith('\r'))).size > 1;
}
