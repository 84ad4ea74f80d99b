import { FileDiff } from 'lucide-react';
import type { ReactNode } from 'react';
import { useFixed } from '../api/hooks';
import type { Diff, RunView } from '../api/types';
import { Empty, Loaded } from '../parts/states';
import { DiffView } from './diff-view';

function CommitDiff({ artifactId }: { artifactId: string }): ReactNode {
  return (
    <Loaded resource={useFixed<Diff>(`ext/console/diffs/${artifactId}`)} what="the diff">
      {(diff) =>
        diff.files.length > 0 ? (
          <DiffView diff={diff} />
        ) : (
          <Empty icon={FileDiff} title="The commit changes no file" />
        )
      }
    </Loaded>
  );
}

export function Changes({ view: { run, commitId } }: { view: RunView }): ReactNode {
  if (commitId) return <CommitDiff artifactId={commitId} />;
  return (
    <Empty icon={FileDiff} title="No changes to show">
      {run.status === 'running'
        ? 'The diff comes when the work is committed and pushed.'
        : 'This attempt handed in no commit.'}
    </Empty>
  );
}
