export const SECRET_MARK = '<redacted>';
export const KEY_MARK = '<redacted private key>';
export const PATH_MARK = '<path>';

/** A stretch of text that must not leave the host, and what stands in for it. */
export interface Span {
  readonly start: number;
  readonly end: number;
  readonly mark: string;
}

/** Sorts the spans and joins those that overlap, so that no part of either survives. */
export function mergeSpans(spans: Span[]): Span[] {
  const merged: Span[] = [];
  for (const span of spans.sort((a, b) => a.start - b.start || b.end - a.end)) {
    const last = merged.at(-1);
    if (!last || span.start >= last.end) merged.push(span);
    else {
      // A path's mark may end in the file's name, which the other span may cover.
      const mark = last.mark.startsWith(PATH_MARK) && last.mark !== span.mark ? PATH_MARK : last.mark;
      merged[merged.length - 1] = { start: last.start, end: Math.max(last.end, span.end), mark };
    }
  }
  return merged;
}

/** The text up to `limit`, with merged spans replaced. A span that crosses the limit is replaced whole. */
export function replaceSpans(text: string, spans: readonly Span[], limit = text.length): string {
  let result = '';
  let position = 0;
  for (const { start, end, mark } of spans) {
    if (start >= limit) break;
    result += text.slice(position, start) + mark;
    position = end;
  }
  return result + text.slice(position, limit);
}
