/**
 * Wire types of the `control-harness/2` protocol. Paths are under `/api/v1`.
 * An id is a UUID, a time is RFC 3339, and a task reference is an id or a `publicId`.
 */

export type JsonObject = Record<string, unknown>;

/** Only `nextCursor: null` ends a list: a page may be short or empty and still have a successor. */
export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

/** A page of a list that never ends, so its cursor is never null. */
export interface OpenPage<Item> {
  items: Item[];
  nextCursor: string;
  hasMore: boolean;
}

export interface PageQuery {
  /** 50 by default, 200 at most. */
  limit?: number;
  cursor?: string;
}

export interface ErrorEnvelope {
  error: { code: string; message: string; details: JsonObject; requestId: string };
}
