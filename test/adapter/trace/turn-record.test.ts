import fc from 'fast-check';
import { expect, test } from 'vitest';
import { newRecord, SECRET } from '../support.js';

test('a call has sorted input, a one-line summary and a numbered result', () => {
  const { record, events } = newRecord();
  record.toolCall('a', 'Bash', { timeout: 1, command: `curl -H ${SECRET}\nls` });
  record.toolResult('a', 'no\0', 'failed');
  expect(record.transcript.entries).toMatchObject([
    {
      seq: 1,
      kind: 'tool_call',
      call: 1,
      input: '{\n  "command": "curl -H <redacted>\\nls",\n  "timeout": 1\n}',
    },
    { seq: 2, kind: 'tool_result', call: 1, isError: true, output: 'no\uFFFD' },
  ]);
  expect(events).toEqual([
    { kind: 'tool_opened', call: 1, tool: 'Bash', summary: 'curl -H <redacted>' },
    { kind: 'tool_closed', call: 1, tool: 'Bash', failed: true },
  ]);
});

test('with results off, only their length is kept', () => {
  const { record } = newRecord(false);
  record.toolCall('a', 'Read', {});
  record.toolResult('a', 'private');
  expect(record.transcript.entries[1]).toMatchObject({ withheld: true, outputChars: 7 });
  expect(JSON.stringify(record.transcript.entries)).not.toContain('private');
});

test('calls still open at the end fail, and later reports are ignored', () => {
  const { record, events } = newRecord();
  record.toolCall('a', 'Bash', {});
  record.close();
  record.message('late');
  expect(events.at(-1)).toMatchObject({ kind: 'tool_closed', failed: true });
  expect(record.lastMessage).toBe('');
});

test('the transcript keeps to its bytes in any alphabet, and counts what it drops', () => {
  const { record } = newRecord();
  for (let n = 0; n < 40; n++) record.message('語'.repeat(30_000));
  const { entries, stats } = record.transcript;
  expect(Buffer.byteLength(JSON.stringify(entries))).toBeLessThan(513 * 1024);
  expect(stats).toMatchObject({
    assistantMessages: 40,
    droppedEntries: 40 - entries.length,
    truncatedEntries: entries.length,
  });
});

test('a session id that could pass for an option or a path is refused', () => {
  const { record } = newRecord();
  for (const id of ['--help', '../x', '', 'a b']) record.session(id);
  expect(record.sessionId).toBeNull();
});

test('no part of a secret survives, wherever the cut falls', () => {
  fc.assert(
    fc.property(fc.integer({ min: 5900, max: 6010 }), fc.integer({ min: 130, max: 165 }), (far, near) => {
      const { record, events } = newRecord();
      record.toolCall('a', 'Bash', { command: `${'x '.repeat(near / 2)}${SECRET}` });
      record.toolResult('a', `${'x '.repeat(far / 2)}${SECRET} and more`);
      expect(JSON.stringify([record.transcript.entries, events])).not.toContain(SECRET.slice(0, 4));
    }),
    { seed: 1, numRuns: 100 },
  );
});

test('whatever an untyped plugin reports, nothing throws and the record stays JSON', () => {
  const anything = fc.anything({ withBigInt: true, withMap: true, withNullPrototype: true });
  fc.assert(
    fc.property(anything, anything, (a: any, b: any) => {
      const { record } = newRecord();
      record.session(a, b);
      record.message(a, b);
      record.toolCall(a, b, a);
      record.toolResult(a, b, b);
      record.usage(a);
      record.action(a);
      expect(() => JSON.stringify([record.transcript, record.used, record.tools])).not.toThrow();
      for (const { kind } of record.transcript.entries)
        expect(kind).toMatch(/^(assistant|user|tool_call|tool_result)$/);
    }),
    { seed: 2, numRuns: 200 },
  );
});
