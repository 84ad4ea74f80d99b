import { KEY_MARK, type Span } from './spans.js';

/** No key is longer than this, even with line numbers or escapes between its lines. */
export const LONGEST_KEY = 16_384;

const BEGIN = /-----BEGIN [A-Z\d ]{0,40}PRIVATE KEY(?: BLOCK)?-----/g;
const END = /-----END [A-Z\d ]{0,40}PRIVATE KEY(?: BLOCK)?-----/g;
/** Lines of base64 with short gaps between them, and the stump of one more. */
const MATERIAL =
  /^(?:[^-]{0,24}?(?:[\w-]{1,16}: [^\n\\]{0,80}|[A-Za-z\d+/=]{32,}))*(?:(?:\s|\\n){1,8}[A-Za-z\d+/=]+$)?/;

export interface KeySpan extends Span {
  /** False when no footer was found, so that further text may still belong to the key. */
  readonly closed: boolean;
}

/** Finds PEM private keys, including one whose end was cut off. */
export function findPrivateKeys(text: string): KeySpan[] {
  if (!text.includes('-----BEGIN ')) return [];
  const footers = [...text.matchAll(END)].map((footer) => footer.index + footer[0].length).reverse();
  const spans: KeySpan[] = [];
  for (const { 0: header, index: start } of text.matchAll(BEGIN)) {
    if (start < (spans.at(-1)?.end ?? 0)) continue;
    const bodyAt = start + header.length;
    while ((footers.at(-1) ?? Infinity) <= bodyAt) footers.pop();
    const footerEnd = footers.at(-1) ?? Infinity;
    const closed = footerEnd - start <= LONGEST_KEY;
    const end = closed
      ? footerEnd
      : bodyAt + (MATERIAL.exec(text.slice(bodyAt, start + LONGEST_KEY))?.[0].length ?? 0);
    spans.push({ start, end, mark: KEY_MARK, closed });
  }
  return spans;
}
