import { expect, it } from 'vitest';
import { paced } from '../../src/modules/concurrency/paced.js';

it('lets other work in between slow steps, and keeps their order', async () => {
  const seen: unknown[] = [];
  setImmediate(() => seen.push('other'));
  for await (const step of paced([1, 2, 3])) {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 15);
    seen.push(step);
  }
  expect(seen).toEqual([1, 'other', 2, 3]);
});
