import fc from 'fast-check';
import { expect, it } from 'vitest';
import { LineSplitter } from '../../src/modules/process/line-splitter.js';

it('gives the same lines wherever the stream is split, cut between characters', () => {
  const line = fc.string({ unit: fc.constantFrom('a', ' ', 'é', '語', '🙂'), maxLength: 12 });
  const property = fc.property(fc.array(line), fc.integer({ min: 1, max: 9 }), (lines, step) => {
    const bytes = Buffer.from(lines.map((text) => `${text}\n`).join(''));
    const splitter = new LineSplitter(16);
    const found = [];
    for (let at = 0; at < bytes.length; at += step)
      found.push(...splitter.push(bytes.subarray(at, at + step)));

    const expected = lines.map((whole) => {
      const kept = [...whole];
      while (Buffer.byteLength(kept.join('')) > 16) kept.pop();
      return { text: kept.join(''), truncated: Buffer.byteLength(whole) > 16 };
    });
    expect([...found, ...splitter.end()]).toEqual(expected);
  });
  fc.assert(property, { seed: 26 });
});
