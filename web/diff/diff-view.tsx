import { useMediaQuery } from '@mantine/hooks';
import { FileDiff } from 'lucide-react';
import { type ReactNode, useMemo, useRef, useState } from 'react';
import { GroupedVirtuoso, type GroupedVirtuosoHandle } from 'react-virtuoso';
import { store, useStored } from '../api/stored';
import type { Diff } from '../api/types';
import { drawnMargin } from '../parts/long-list';
import { Empty } from '../parts/states';
import { DiffBar } from './diff-bar';
import { DiffLine } from './diff-line';
import { FileHead } from './file-head';
import { FileTree } from './file-tree';
import { type Row, sideBySide } from './side-by-side';
import { useFiles } from './use-files';
import { useFolds } from './use-folds';

const SPLIT = 'cpa-side-by-side';

interface Props {
  diff: Diff;
  /** The diff's own address. */
  source: string;
  taskId: string;
  /** Further switches. */
  children: ReactNode;
}

export function DiffView({ diff, source, taskId, children }: Props): ReactNode {
  const list = useRef<GroupedVirtuosoHandle>(null);
  const [files, loader] = useFiles(source, diff);
  const folds = useFolds(taskId);
  const isWide = useMediaQuery('(width >= 640px)', true, { getInitialValueInEffect: false });
  const split = useStored(SPLIT) !== null && isWide;
  const tree = useState(() => innerWidth >= 900 && files.length > 1);
  const { isOpen } = folds;
  const [rows, sizes] = useMemo(() => {
    const groups = files.map(({ file, rows: own }): Row[] => {
      if (!isOpen(file)) return [];
      return split && file.before && file.after ? sideBySide(own) : own;
    });
    return [groups.flat(), groups.map(({ length }) => length)];
  }, [files, isOpen, split]);

  return (
    <section className="stack" aria-label="Diff">
      <DiffBar
        diff={diff}
        viewed={diff.files.filter(folds.isViewed).length}
        tree={tree}
        split={[split, (on) => store(SPLIT, on ? 'on' : null)]}
      >
        {children}
      </DiffBar>
      {files.length === 0 ? (
        <Empty icon={FileDiff} title="No file changed" />
      ) : (
        <div className="diff-columns">
          {tree[0] && (
            <FileTree
              files={diff.files}
              folds={folds}
              goTo={(groupIndex) => list.current?.scrollToIndex({ groupIndex })}
            />
          )}
          <div className="box diff grow">
            <GroupedVirtuoso
              ref={list}
              useWindowScroll
              groupCounts={sizes}
              defaultItemHeight={20}
              increaseViewportBy={drawnMargin(rows.length + files.length)}
              groupContent={(group) => files[group] && <FileHead file={files[group].file} folds={folds} />}
              itemContent={(index, group) =>
                rows[index] &&
                files[group] && (
                  <DiffLine key={group} row={rows[index]} shown={files[group]} loader={loader} />
                )
              }
            />
          </div>
        </div>
      )}
    </section>
  );
}
