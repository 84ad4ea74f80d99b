import { createPatch } from 'diff';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { asLatin1, fileText } from '../../src/modules/protocol/file-text.js';
import { diffRows } from '../../web/diff/diff-rows.js';
import { piecesOf, withTokens } from '../../web/diff/pieces.js';
import { sideBySide } from '../../web/diff/side-by-side.js';
import { tokensOf } from '../../web/diff/syntax.js';
import { treeRows } from '../../web/diff/tree-rows.js';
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

  it('give both whole files once all context is shown, also side by side', () => {
    const edits = fc.array(fc.constantFrom(...'........-+'), { minLength: 1, maxLength: 60 });
    const property = fc.property(edits, (signs) => {
      const without = (left) => signs.flatMap((sign, at) => (sign === left ? [] : `line ${at}`));
      const [before, after] = [without('+'), without('-')];
      fc.pre(before.join() !== after.join());
      const [old, fresh] = [before, after].map((lines) => lines.map((line) => `${line}\n`).join(''));
      const patch = createPatch('file', old, fresh, '', '', { context: 3 });
      const shown = Object.fromEntries(signs.concat('.').map((_, gap) => [gap, Infinity]));
      const rows = diffRows(
        { patch: patch.slice(patch.indexOf('\n@@ ') + 1), leftOut: null },
        { lines: after, shown },
      );
      const pairs = sideBySide(rows) as any[];
      const numbered = (lines) => lines.map((text, at) => [at + 1, text]);
      expect(pairs.flatMap(({ left }) => (left ? [[left.before, left.text]] : []))).toEqual(numbered(before));
      expect(pairs.flatMap(({ right }) => (right ? [[right.after, right.text]] : []))).toEqual(
        numbered(after),
      );
    });
    fc.assert(property, { seed: 7, numRuns: 300 });
  });

  it('keep their text when colours and marks are laid over each other', () => {
    const [, row] = rowsBetween("say('one small step');\n", "say('one giant step');\n");
    const pieces = withTokens(piecesOf(row), tokensOf(row.block, row.at, 'src/a.mts')!);
    expect(pieces[1]).toEqual({ changed: true, tokens: [{ text: 'giant', type: 'token string' }] });
    expect(pieces.flatMap(({ tokens }) => tokens.map(({ text }) => text)).join('')).toBe(row.text);
  });

  it('mark the changed words of a similar line, and none of another', () => {
    const [, similar] = rowsBetween('const limit = readLimit(10);\n', 'const limit = readLimit(20);\n');
    expect(piecesOf(similar).filter(({ changed }) => changed)).toEqual([{ value: '20', changed: true }]);
    const [, other] = rowsBetween('one thing\n', 'quite another\n');
    expect(piecesOf(other)).toEqual([{ value: 'quite another', changed: false }]);
  });
});

it("a file's text tells apart any two contents", () => {
  const bytes = fc
    .uint8Array({ maxLength: 6 })
    .map((all) => all.map((byte) => [10, 65, 0xc3, 0xa9, 0xe9][byte % 5]));
  const property = fc.property(
    bytes,
    bytes,
    (one, other) => (fileText(one) === fileText(other)) === (one.join() === other.join()),
  );
  fc.assert(property, { seed: 7, numRuns: 2000 });
  expect(asLatin1(fileText(Buffer.concat([Buffer.from('é\n', 'latin1'), Buffer.from('é😀')])))).toBe(
    'é\né😀',
  );
});

it('the file tree gives a chain of folders one row', () => {
  const rows = treeRows(['a/b/c/one', 'a/b/c/d/two', 'top']).map(
    ({ name, depth }) => `${' '.repeat(depth)}${name}`,
  );
  expect(rows).toEqual(['a/b/c/', ' one', ' d/', '  two', 'top']);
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
