import { memo, type ReactNode, useState } from 'react';
import { count } from '../parts/format';
import { type CodeRow, type DiffRow, piecesOf } from './diff-rows';
import { Visible } from './visible';

const SHOWN_CHARACTERS = 2000;
const SIGNS = { added: '+', deleted: '−', context: '' };

function Code({ row }: { row: CodeRow }): ReactNode {
  const [whole, setWhole] = useState(false);
  if (!whole && row.text.length > SHOWN_CHARACTERS) {
    return (
      <>
        <Visible text={row.text.slice(0, SHOWN_CHARACTERS)} />{' '}
        <button type="button" className="link" onClick={() => setWhole(true)}>
          Show {count(row.text.length - SHOWN_CHARACTERS)} more characters
        </button>
      </>
    );
  }
  return piecesOf(row).map(({ value, changed }, index) => {
    const Piece = changed ? 'mark' : 'span';
    return (
      <Piece key={index}>
        <Visible text={value} />
      </Piece>
    );
  });
}

export const DiffLine = memo(function DiffLine({ row }: { row: DiffRow }): ReactNode {
  if (!('before' in row)) return <div className={`diff-line ${row.kind}`}>{row.text}</div>;
  return (
    <div className={`diff-line ${row.kind}`}>
      <span className="number wide-only">{row.before}</span>
      <span className="number">{row.after}</span>
      <span className="sign">{SIGNS[row.kind]}</span>
      <span className="code">
        <Code row={row} />
      </span>
    </div>
  );
});
