import { memo, type ReactNode, useState } from 'react';
import { count } from '../parts/format';
import type { CodeRow } from './diff-rows';
import { piecesOf, withTokens } from './pieces';
import type { tokensOf } from './syntax';
import { Visible } from './visible';

const SHOWN_CHARACTERS = 2000;

interface Props {
  row: CodeRow;
  path: string;
  /** Whether the CR of a CRLF is spelled out. */
  showsEnding: boolean;
  /** Unset until the grammars have loaded. */
  colour: typeof tokensOf | undefined;
}

export const Code = memo(function Code({ row, path, showsEnding, colour }: Props): ReactNode {
  const [whole, setWhole] = useState(false);
  const text = showsEnding ? row.text : row.text.replace(/\r$/, '');
  if (!whole && text.length > SHOWN_CHARACTERS) {
    return (
      <>
        <Visible text={text.slice(0, SHOWN_CHARACTERS)} />{' '}
        <button type="button" className="link" onClick={() => setWhole(true)}>
          Show {count(text.length - SHOWN_CHARACTERS)} more characters
        </button>
      </>
    );
  }
  const partner = showsEnding ? row.partner : row.partner?.replace(/\r$/, '');
  const pieces = withTokens(
    piecesOf({ ...row, text, partner }),
    colour?.(row.block, row.at, path) ?? [{ text }],
  );
  return pieces.map(({ changed, tokens }, index) => {
    const spans = tokens.map((token, place) => (
      <span key={place} className={token.type?.replace(/(?<=^| )/g, 'is-')}>
        <Visible text={token.text} />
      </span>
    ));
    return changed ? <mark key={index}>{spans}</mark> : spans;
  });
});
