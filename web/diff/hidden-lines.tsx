import { type ReactNode, useEffect } from 'react';
import { useCommand } from '../api/hooks';
import { plural } from '../parts/format';
import type { GapRow } from './diff-rows';
import { Images, isImage } from './images';
import type { FileLoader, ShownFile } from './use-files';

const STEP_LINES = 20;
/** A file with no more changed lines than this is left out only because others used up the room. */
const UNASKED_LINES = 400;

interface Props {
  shown: ShownFile;
  loader: FileLoader;
}

export function Gap({ row: { gap, hidden }, shown, loader }: Props & { row: GapRow }): ReactNode {
  const { run, error } = useCommand({ refreshes: false });
  const button = (label: string, lines: number): ReactNode => (
    <button type="button" className="link" onClick={() => run(() => loader.showContext(shown, gap, lines))}>
      {label}
    </button>
  );
  return (
    <div className="diff-line gap row wrap">
      {(hidden === null || hidden > STEP_LINES) && button('Show more lines', STEP_LINES)}
      {button(hidden === null ? 'Show the rest' : `Show ${plural(hidden, 'unchanged line')}`, Infinity)}
      {error && <span role="alert">{error.message}</span>}
    </div>
  );
}

function LargeFile({ shown, loader }: Props): ReactNode {
  const { run, pending, error } = useCommand({ refreshes: false });
  const lines = shown.file.additions + shown.file.deletions;
  const load = (): void => run(() => loader.showPatch(shown));
  useEffect(() => {
    if (lines <= UNASKED_LINES && !pending && !error) load();
  });
  return (
    <div className="diff-line note row wrap">
      {plural(lines, 'changed line')}.
      <button type="button" className="link" disabled={pending} onClick={load}>
        {pending ? 'Loading…' : 'Load the diff'}
      </button>
      {error && <span role="alert">{error.message}</span>}
    </div>
  );
}

export function LeftOut({ shown, loader }: Props): ReactNode {
  const { file } = shown;
  if (file.leftOut === 'over_limit') return <LargeFile shown={shown} loader={loader} />;
  if (isImage(file.path)) return <Images file={file} blobPath={loader.blobPath} />;
  return <div className="diff-line note">The file is binary.</div>;
}
