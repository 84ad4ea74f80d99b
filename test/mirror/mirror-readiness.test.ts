import { expect, it } from 'vitest';
import { isShortWait } from '../../src/modules/config/readiness.js';
import { forgeAt } from '../../src/modules/config/repository-address.js';
import { mirrorReadiness } from '../../src/modules/mirror/mirror-readiness.js';

function readinessOf(seconds: number, fields = {}) {
  const source = forgeAt('https://git.example/shop.git');
  const entries = [
    { source, opening: new Promise<never>(() => {}), begunAt: Date.now() - seconds * 1000, ...fields },
  ];
  return mirrorReadiness(entries, entries, entries);
}

it('names a first clone that goes on and on', () => {
  expect(readinessOf(60)).toMatchObject({
    ready: false,
    cause: expect.stringContaining('first clone of shop'),
  });
});

it('gives the cause and the fix of a first clone that failed', () => {
  const { cause } = readinessOf(0, { opened: true, failure: 'Connection refused.' });
  expect(cause).toMatch(/Connection refused\. Check its address/);
});

it('is not ready from the first moment of a clone, though a task may wait for a short one', () => {
  expect(readinessOf(0).ready).toBe(false);
  const retry = readinessOf(0, { failure: 'Connection refused.' });
  expect([readinessOf(0), readinessOf(60), retry].map(isShortWait)).toEqual([true, false, false]);
});
