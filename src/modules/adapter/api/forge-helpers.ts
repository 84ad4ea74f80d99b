import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { type ForgeApi, ForgeFailure } from './forge-api.js';
import type { ForgeComment, PullRequestChange } from './forge.js';

/** Checks one of a forge's answers and gives it a type. A zod schema is one. */
export interface Parser<Value> {
  parse(body: unknown): Value;
}

/** The items of all pages. */
export async function allPages<Item>(pages: AsyncIterable<unknown>, page: Parser<Item[]>): Promise<Item[]> {
  const items: Item[] = [];
  for await (const body of pages) items.push(...page.parse(body));
  return items;
}

/** Reads pages that start with the latest change, and stops at the first change before `since`. */
export async function changesSince(
  since: Date,
  pages: AsyncIterable<unknown>,
  page: Parser<PullRequestChange[]>,
): Promise<PullRequestChange[]> {
  const changes: PullRequestChange[] = [];
  for await (const body of pages) {
    for (const { number, updatedAt } of page.parse(body)) {
      if (updatedAt < since) return changes;
      changes.push({ number, updatedAt });
    }
  }
  return changes;
}

export function oldestFirst(comments: readonly ForgeComment[]): ForgeComment[] {
  return comments.toSorted((one, other) => one.createdAt.getTime() - other.createdAt.getTime());
}

/** Whether two labels are one. No forge tells them apart by letter case when it searches. */
export function sameLabel(one: string | undefined, other: string): boolean {
  return one?.toLowerCase() === other.toLowerCase();
}

/** For `.catch()`: null for what the token may not read or what is not there. An outage passes through. */
export function ifUnreadable(error: unknown): null {
  if (error instanceof ForgeFailure && ['forbidden', 'not_found'].includes(error.kind)) return null;
  throw error;
}

/** Whether reading `path` gives an object that has `field`. */
export async function answersWith(api: ForgeApi, path: string, field: string): Promise<boolean> {
  const { body } = await api.request('GET', path);
  return typeof body === 'object' && body !== null && field in body;
}

/** Compares in constant time. */
export function sameSecret(given: string | undefined, expected: string): boolean {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  return given !== undefined && timingSafeEqual(digest(given), digest(expected));
}

/** The HMAC-SHA256 of `body` in hex, with which most forges sign a webhook. */
export function webhookSignature(body: Buffer, secret: string): string {
  return createHmac('sha256', secret).update(body).digest('hex');
}
