import { createPatch } from 'diff';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { diffRows, piecesOf } from '../../web/diff/diff-rows.js';
import { gistOf, transcriptRows } from '../../web/run/transcript-rows.js';

function rowsBetween(before: string, after: string) {
  const patch = createPatch('file', before, after, '', '', { context: 1000 });
  return diffRows({ patch: patch.slice(patch.indexOf('\n@@ ') + 1), leftOut: null } as any) as any[];
}

describe("a file's rows", () => {
  it('give back both sides with their line numbers, whatever the lines look like', () => {
    const line = fc.constantFrom(
      'a',
      '',
      '-- x',
      '++ y',
      '@@ -1 +1 @@',
      'diff --git a b',
      '\\ z',
      'cr\r',
      'x\ry',
      '\f',
      'Index: f',
    );
    const lines = fc.array(line, { minLength: 1, maxLength: 12 });
    const property = fc.property(lines, lines, (before, after) => {
      fc.pre(before.join('\n') !== after.join('\n'));
      const rows = rowsBetween(`${before.join('\n')}\n`, `${after.join('\n')}\n`);
      for (const [side, expected] of Object.entries({ before, after })) {
        const shown = rows.filter((row) => row[side]).map((row) => [row[side], row.text]);
        expect(shown).toEqual(expected.map((text, index) => [index + 1, text]));
      }
    });
    fc.assert(property, { seed: 7, numRuns: 300 });
  });

  it('mark the changed words of a similar line, and none of another', () => {
    const [, , similar] = rowsBetween('const limit = readLimit(10);\n', 'const limit = readLimit(20);\n');
    expect(piecesOf(similar).filter(({ changed }) => changed)).toEqual([{ value: '20', changed: true }]);
    const [, , other] = rowsBetween('one thing\n', 'quite another\n');
    expect(piecesOf(other)).toEqual([{ value: 'quite another', changed: false }]);
  });
});

describe("a transcript's rows", () => {
  it('join each result to its call, and show the last message once', () => {
    const entries = [
      { kind: 'tool_call', call: 1, tool: 'Bash', input: 'ls' },
      { kind: 'tool_call', call: 2, tool: 'Read', input: 'a' },
      { kind: 'tool_result', call: 2, output: 'missing', isError: true },
      { kind: 'tool_result', call: 1, output: 'b' },
      { kind: 'assistant', text: 'Done.' },
    ];
    expect(transcriptRows({ entries, final: { text: 'Done.\n' } })).toMatchObject([
      { tool: 'Bash', output: 'b', failed: false },
      { tool: 'Read', output: 'missing', failed: true },
      { from: 'Agent', text: 'Done.' },
    ]);
  });

  it('hold only text, whatever JSON a runner posted', () => {
    const value = fc.jsonValue({ maxDepth: 2 });
    const kind = fc.constantFrom('tool_call', 'tool_result', 'user', 'other');
    const entry = fc.oneof(
      value,
      fc.record({ kind, call: value, tool: value, input: value, output: value, text: value }),
    );
    const property = fc.property(fc.array(entry), value, (entries, final) => {
      const shown = transcriptRows({ entries, final } as any).flatMap((row) => Object.values(row));
      expect(shown.filter((field) => typeof field === 'object' && field !== null)).toEqual([]);
    });
    fc.assert(property, { seed: 7 });
  });

  it('sum up a call by its command or path', () => {
    expect(gistOf(JSON.stringify({ timeout: 5, command: 'echo "a"\nls' }, null, 2))).toBe('echo "a" ls');
    expect(gistOf(JSON.stringify({ file_path: 'src/a.ts' }))).toBe('src/a.ts');
  });
});
