import { Alert, Badge, NativeSelect } from '@mantine/core';
import { ChevronRight } from 'lucide-react';
import { type ReactNode, useMemo, useRef, useState } from 'react';
import { GroupedVirtuoso, type GroupedVirtuosoHandle } from 'react-virtuoso';
import type { ChangedFile, Diff } from '../api/types';
import { plural, shortCommit, words } from '../parts/format';
import { drawnMargin } from '../parts/long-list';
import { LineCounts } from '../parts/marks';
import { DiffLine } from './diff-line';
import { diffRows } from './diff-rows';
import { Visible } from './visible';

const CHANGE_COLORS = { added: 'teal', deleted: 'red', renamed: 'blue' };
const MODES: Record<string, string> = {
  '100644': 'Plain file',
  '100755': 'Executable',
  '120000': 'Symbolic link',
  '160000': 'Submodule',
};

function FileHead({
  file,
  open,
  toggle,
}: {
  file: ChangedFile;
  open: boolean;
  toggle: () => void;
}): ReactNode {
  const { path, from, change, mode } = file;
  return (
    <button type="button" className="line file-head" aria-expanded={open} onClick={toggle}>
      <ChevronRight size={16} className="chevron" />
      <span className="mono grow">
        <Visible text={from ? `${from} → ${path}` : path} />
      </span>
      {mode && (
        <Badge variant="light" color="orange">
          {MODES[mode] ?? mode}
        </Badge>
      )}
      {change !== 'modified' && (
        <Badge variant="light" color={CHANGE_COLORS[change]}>
          {words(change)}
        </Badge>
      )}
      <LineCounts {...file} />
    </button>
  );
}

export function DiffView({ diff: { files, base, commit, unlistedFiles, stale } }: { diff: Diff }): ReactNode {
  const list = useRef<GroupedVirtuosoHandle>(null);
  const [closed, setClosed] = useState<ReadonlySet<number>>(new Set());
  const parsed = useMemo(() => files.map(diffRows), [files]);
  const groups = useMemo(
    () => parsed.map((rows, index) => (closed.has(index) ? [] : rows)),
    [parsed, closed],
  );
  const [rows, sizes] = useMemo(() => [groups.flat(), groups.map(({ length }) => length)], [groups]);
  const total = (key: 'additions' | 'deletions'): number => files.reduce((sum, file) => sum + file[key], 0);
  const toggle = (index: number): void => {
    const next = new Set(closed);
    if (!next.delete(index)) next.add(index);
    setClosed(next);
  };

  return (
    <section className="stack" aria-label="Diff">
      <div className="row wrap">
        <span className="grow">
          <strong>{plural(files.length + unlistedFiles, 'file')}</strong>{' '}
          <LineCounts additions={total('additions')} deletions={total('deletions')} />{' '}
          <span className="dim">
            from the merge base <code>{shortCommit(base)}</code> to <code>{shortCommit(commit)}</code>
          </span>
        </span>
        {files.length > 1 && (
          <NativeSelect
            className="search"
            aria-label="Go to a file"
            size="xs"
            value=""
            data={[
              { value: '', label: 'Go to a file' },
              ...files.map(({ path }, index) => ({ value: String(index), label: path })),
            ]}
            onChange={(event) => list.current?.scrollToIndex({ groupIndex: Number(event.target.value) })}
          />
        )}
      </div>
      {stale && (
        <Alert color="orange">The forge did not answer, so the merge base is that of the last fetch.</Alert>
      )}
      {unlistedFiles > 0 && (
        <Alert color="orange">
          {plural(unlistedFiles, 'more file')} changed than can be listed. Read them with git.
        </Alert>
      )}
      <div className="box diff">
        <GroupedVirtuoso
          ref={list}
          useWindowScroll
          groupCounts={sizes}
          defaultItemHeight={20}
          increaseViewportBy={drawnMargin(rows.length + files.length)}
          groupContent={(index) =>
            files[index] && (
              <FileHead file={files[index]} open={!closed.has(index)} toggle={() => toggle(index)} />
            )
          }
          itemContent={(index) => rows[index] && <DiffLine row={rows[index]} />}
        />
      </div>
    </section>
  );
}
