import { Alert, Button } from '@mantine/core';
import { Columns2, ListTree } from 'lucide-react';
import type { ReactNode } from 'react';
import type { Diff } from '../api/types';
import { count, plural, shortCommit } from '../parts/format';
import { LineCounts } from '../parts/marks';

interface ToggleProps {
  state: [on: boolean, set: (on: boolean) => void];
  icon: ReactNode;
  className?: string;
  children: string;
}

export function Toggle({ state: [on, set], icon, ...rest }: ToggleProps): ReactNode {
  return (
    <Button
      size="xs"
      variant={on ? 'light' : 'default'}
      color="indigo"
      aria-pressed={on}
      leftSection={icon}
      onClick={() => set(!on)}
      {...rest}
    />
  );
}

interface Props {
  diff: Diff;
  viewed: number;
  tree: ToggleProps['state'];
  split: ToggleProps['state'];
  /** Further switches. */
  children: ReactNode;
}

export function DiffBar({ diff, viewed, tree, split, children }: Props): ReactNode {
  const { files, commit, unlistedFiles, stale } = diff;
  return (
    <>
      <div className="row wrap">
        <span className="details diff-total">
          <span>
            <strong>{plural(files.length + unlistedFiles, 'file')}</strong> <LineCounts {...diff} />
          </span>
          <span className="dim">
            up to <code>{shortCommit(commit)}</code>
          </span>
          <span className="dim">{count(viewed)} viewed</span>
        </span>
        {children}
        <Toggle state={tree} icon={<ListTree size={14} />}>
          File tree
        </Toggle>
        <Toggle state={split} icon={<Columns2 size={14} />} className="wide-only">
          Side by side
        </Toggle>
      </div>
      {stale && (
        <Alert color="orange">The forge did not answer, so the merge base is that of the last fetch.</Alert>
      )}
      {unlistedFiles > 0 && (
        <Alert color="orange">
          {plural(unlistedFiles, 'more file')} changed than can be listed. Read them with git.
        </Alert>
      )}
    </>
  );
}
