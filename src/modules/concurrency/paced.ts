import { setImmediate } from 'node:timers/promises';

const SLICE_MS = 10;

/** For a long loop of synchronous steps: it lets probes and heartbeats in between them. A short loop never waits. */
export async function* paced<Item>(items: Iterable<Item>): AsyncGenerator<Item> {
  let since = performance.now();
  for (const item of items) {
    yield item;
    if (performance.now() - since < SLICE_MS) continue;
    await setImmediate();
    since = performance.now();
  }
}
