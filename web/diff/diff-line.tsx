import { type ReactNode, use } from 'react';
import { Code } from './code';
import { DiffContext } from './diff-context';
import type { CodeRow } from './diff-rows';
import { Gap, LeftOut } from './hidden-lines';
import { anchorOf, blankComment, LineComment } from './line-comment';
import type { Row } from './side-by-side';
import type { FileLoader, ShownFile } from './use-files';

const SIGNS = { added: '+', deleted: '−', context: '' };

interface LineProps {
  row: CodeRow;
  shown: ShownFile;
  /** Side by side, a line has the number of its own side alone. */
  side?: 'before' | 'after';
}

function Gutter({ row, shown: { file }, side }: LineProps): ReactNode {
  const { commenting } = use(DiffContext);
  const marks = (
    <>
      {!side && <span className="number wide-only" data-number={row.before} />}
      <span className="number" data-number={row[side ?? 'after']} />
      <span className="sign">{SIGNS[row.kind]}</span>
    </>
  );
  if (!commenting) return <span className="gutter">{marks}</span>;
  const begin = (): void => {
    const blank = blankComment(file, row);
    commenting.begin(blank.anchor);
    if (!commenting.all.some(({ anchor }) => anchor === blank.anchor)) commenting.put(blank);
  };
  const place = `${row.kind === 'context' ? '' : `${row.kind} `}line ${row.after ?? row.before}`;
  return (
    <button
      type="button"
      className="gutter"
      aria-label={`Comment on ${place} of ${file.path}`}
      onClick={begin}
    >
      {marks}
    </button>
  );
}

function Line(props: LineProps): ReactNode {
  const { row, shown } = props;
  return (
    <div className={`diff-line ${row.kind}`}>
      <Gutter {...props} />
      <span className="code">
        <Code
          row={row}
          path={shown.file.path}
          showsEnding={shown.mixedEndings}
          colour={use(DiffContext).colour}
        />
      </span>
    </div>
  );
}

export function DiffLine({
  row,
  shown,
  loader,
}: {
  row: Row;
  shown: ShownFile;
  loader: FileLoader;
}): ReactNode {
  if (row.kind === 'note') return <div className="diff-line note">{row.text}</div>;
  if (row.kind === 'gap') return <Gap row={row} shown={shown} loader={loader} />;
  if (row.kind === 'left-out') return <LeftOut shown={shown} loader={loader} />;
  const lines = row.kind === 'pair' ? [row.left, row.right] : [row];
  const anchors = new Set(lines.flatMap((line) => (line ? anchorOf(shown.file, line) : [])));
  return (
    <>
      {row.kind === 'pair' ? (
        <div className="diff-pair">
          {row.left ? <Line row={row.left} shown={shown} side="before" /> : <div />}
          {row.right ? <Line row={row.right} shown={shown} side="after" /> : <div />}
        </div>
      ) : (
        <Line row={row} shown={shown} />
      )}
      {[...anchors].map((anchor) => (
        <LineComment key={anchor} anchor={anchor} />
      ))}
    </>
  );
}
