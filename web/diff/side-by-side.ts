import { type CodeRow, type DiffRow, replacements } from './diff-rows';

export interface PairRow {
  kind: 'pair';
  left: CodeRow | undefined;
  right: CodeRow | undefined;
}

export type Row = DiffRow | PairRow;

const onBothSides = (row: DiffRow): Row =>
  row.kind === 'context' ? { kind: 'pair', left: row, right: row } : row;

export function sideBySide(rows: DiffRow[]): Row[] {
  const parts: Row[][] = [];
  let next = 0;
  for (const { from, deleted, added } of replacements(rows)) {
    const pair = (_: unknown, place: number): Row => ({
      kind: 'pair',
      left: deleted[place],
      right: added[place],
    });
    const length = Math.max(deleted.length, added.length);
    parts.push(rows.slice(next, from).map(onBothSides), Array.from({ length }, pair));
    next = from + deleted.length + added.length;
  }
  return [...parts, rows.slice(next).map(onBothSides)].flat();
}
