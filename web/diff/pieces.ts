import { diffWordsWithSpace } from 'diff';
import type { CodeRow } from './diff-rows';
import type { Token } from './syntax';

export interface Piece {
  value: string;
  changed: boolean;
}

const COMPARED_CHARACTERS = 500;

/** A line in pieces, with the words marked in which it differs from a similar partner. */
export function piecesOf({ kind, text, partner }: CodeRow): Piece[] {
  const whole = [{ value: text, changed: false }];
  if (partner === undefined || text.length + partner.length > 2 * COMPARED_CHARACTERS) return whole;
  const changes = kind === 'added' ? diffWordsWithSpace(partner, text) : diffWordsWithSpace(text, partner);
  const pieces = changes
    .filter(({ added, removed }) => (kind === 'added' ? !removed : !added))
    .map(({ value, added, removed }) => ({ value, changed: added || removed }));
  const shared = pieces.reduce((sum, { value, changed }) => sum + (changed ? 0 : value.trim().length), 0);
  return shared * 3 > Math.max(text.trim().length, partner.trim().length) ? pieces : whole;
}

/** Gives each piece the tokens of the same line that lie in it, cut at its edges. */
export function withTokens(pieces: Piece[], tokens: Token[]): { changed: boolean; tokens: Token[] }[] {
  const left = tokens.toReversed();
  return pieces.map(({ value, changed }) => {
    const own: Token[] = [];
    for (let room = value.length, token; room > 0 && (token = left.pop()); room -= token.text.length) {
      own.push({ ...token, text: token.text.slice(0, room) });
      if (token.text.length > room) left.push({ ...token, text: token.text.slice(room) });
    }
    return { changed, tokens: own };
  });
}
