import { ControlPlaneError } from './errors.js';
import type { Page } from '../protocol/common.js';

type FetchPage<Item> = (cursor: string | undefined) => Promise<Page<Item> & { hasMore?: boolean }>;

/** Each page's items in turn, as in `pages((cursor) => client.tasks.list({ cursor }))`. An empty page is not the end. */
export async function* pages<Item>(fetchPage: FetchPage<Item>): AsyncGenerator<Item[]> {
  const seen = new Set<string>();
  for (let cursor: string | undefined; ;) {
    const { items, nextCursor, hasMore } = await fetchPage(cursor);
    yield items;
    if (nextCursor == null || hasMore === false) return;
    if (seen.has(nextCursor)) {
      throw new ControlPlaneError({
        status: 200,
        code: 'invalid_response',
        message: 'The Control Plane repeats a page of a list.',
      });
    }
    seen.add((cursor = nextCursor));
  }
}

/** The items of all pages, or as many as the limits allow. */
export async function collect<Item>(
  fetchPage: FetchPage<Item>,
  { maxItems = Infinity, maxPages = Infinity } = {},
): Promise<Item[]> {
  const all: Item[] = [];
  let count = 0;
  for await (const items of pages(fetchPage)) {
    for (const item of items) all.push(item);
    if (all.length >= maxItems || ++count >= maxPages) break;
  }
  return all.slice(0, maxItems);
}
