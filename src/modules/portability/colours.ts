import { mergeSpans, type Span } from './spans.js';

// eslint-disable-next-line no-control-regex
const COLOUR = /\u001b\[[\d;]{0,24}[mK]/g;

/** What `find` sees with the colour codes left out, as spans of the coloured text. `grep --color` splits a token so. */
export function findThroughColours(text: string, find: (plain: string) => Span[]): Span[] {
  const plain = text.replace(COLOUR, '');
  if (plain.length === text.length) return [];
  const codes = text.matchAll(COLOUR);
  let code = codes.next().value;
  let skipped = 0;
  // Merged spans come in order, so one walk over the codes serves them all.
  const locate = (position: number): number => {
    for (; code && code.index <= position + skipped; code = codes.next().value) skipped += code[0].length;
    return position + skipped;
  };
  return mergeSpans(find(plain)).map(({ start, end, mark }) => ({
    start: locate(start),
    end: locate(end - 1) + 1,
    mark,
  }));
}
