import { Badge } from '@mantine/core';
import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ChangedFile } from '../api/types';
import { words } from '../parts/format';
import { LineCounts } from '../parts/marks';
import type { Folds } from './use-folds';
import { Visible } from './visible';

export const CHANGE_COLORS = { added: 'teal', deleted: 'red', renamed: 'blue', modified: 'gray' };

const MODES: Record<string, string> = {
  '100644': 'Plain file',
  '100755': 'Executable',
  '120000': 'Symbolic link',
  '160000': 'Submodule',
};

export function FileHead({ file, folds }: { file: ChangedFile; folds: Folds }): ReactNode {
  const { path, from, change, mode, generated } = file;
  const open = folds.isOpen(file);
  const badges = [
    [generated && 'Generated', 'gray'],
    [mode && (MODES[mode] ?? mode), 'orange'],
    [change !== 'modified' && words(change), CHANGE_COLORS[change]],
  ] as const;
  return (
    <div className="file-head">
      <button type="button" className="line" aria-expanded={open} onClick={() => folds.setOpen(file, !open)}>
        <ChevronRight size={16} className="chevron" />
        <span className="mono grow">
          <Visible text={from ? `${from} → ${path}` : path} />
        </span>
      </button>
      <div className="row">
        {badges.map(
          ([label, color]) =>
            label && (
              <Badge key={label} variant="light" color={color}>
                {label}
              </Badge>
            ),
        )}
        {file.leftOut !== 'binary' && <LineCounts {...file} />}
        <label className="row tight unbroken">
          <input
            type="checkbox"
            aria-label={`Viewed ${path}`}
            checked={folds.isViewed(file)}
            onChange={(event) => folds.setViewed(file, event.target.checked)}
          />
          Viewed
        </label>
      </div>
    </div>
  );
}
