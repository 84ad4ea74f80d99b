import { plain } from '../logging/plain-text.js';

export function print(...lines: string[]): void {
  process.stdout.write(`${plain(lines.join('\n'))}\n`);
}

/** Also escapes the control characters that JSON would allow as they are. */
export function printJson(value: unknown, indent = 2): void {
  const escape = (sign: string): string => `\\u${sign.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const text = JSON.stringify(value, null, indent);
  process.stdout.write(`${text.replace(/[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, escape)}\n`);
}

/** Lines of aligned columns. Each cell is put on one line. */
export function table(rows: readonly (readonly string[])[]): string[] {
  const cells = rows.map((row) => row.map((cell) => plain(cell).replace(/\s+/g, ' ')));
  const widths: number[] = [];
  for (const row of cells)
    row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, cell.length)));
  return cells.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column] ?? 0))
      .join('  ')
      .trimEnd(),
  );
}

/** A remark for the person at the terminal. It goes to stderr, so that it never mixes with data. */
export function note(text: string): void {
  process.stderr.write(`cpa: ${plain(text)}\n`);
}
