import { useSet } from '@mantine/hooks';
import { Check, ChevronRight, File } from 'lucide-react';
import { type ReactNode, useMemo } from 'react';
import { Virtuoso } from 'react-virtuoso';
import type { ChangedFile } from '../api/types';
import { CHANGE_COLORS } from './file-head';
import { type TreeRow, treeRows } from './tree-rows';
import type { Folds } from './use-folds';
import { Visible } from './visible';

const ROW_PIXELS = 28;
const INDENT_PIXELS = 14;

interface Props {
  files: ChangedFile[];
  folds: Folds;
  goTo: (index: number) => void;
}

export function FileTree({ files, folds, goTo }: Props): ReactNode {
  const all = useMemo(() => treeRows(files.map(({ path }) => path)), [files]);
  const closed = useSet<string>();
  const rows = all.filter(
    ({ path }) => ![...closed].some((folder) => path !== folder && path.startsWith(folder)),
  );

  const entry = (_: number, { path, name, depth, index = -1 }: TreeRow): ReactNode => {
    const file = files[index];
    const viewed = file && folds.isViewed(file);
    return (
      <button
        type="button"
        className={`line ${!file || viewed ? 'dim' : ''}`}
        style={{ height: ROW_PIXELS, paddingLeft: 8 + depth * INDENT_PIXELS }}
        title={path}
        aria-expanded={file ? undefined : !closed.has(path)}
        onClick={() => (file ? goTo(index) : closed.delete(path) || closed.add(path))}
      >
        {file ? (
          <File size={14} className={CHANGE_COLORS[file.change]} />
        ) : (
          <ChevronRight size={14} className="chevron" />
        )}
        <span className="grow cut">
          <Visible text={name} />
        </span>
        {viewed && <Check size={14} className="teal" role="img" aria-label="Viewed" />}
      </button>
    );
  };
  return (
    <nav className="file-tree" aria-label="Files" style={{ height: rows.length * ROW_PIXELS }}>
      <Virtuoso data={rows} fixedItemHeight={ROW_PIXELS} itemContent={entry} />
    </nav>
  );
}
