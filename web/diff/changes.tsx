import { Alert } from '@mantine/core';
import { FileDiff, History } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useFixed } from '../api/hooks';
import { useCan } from '../api/permissions';
import type { Diff, RunView, TaskView } from '../api/types';
import { useModule } from '../parts/lazy';
import { Empty, Loaded } from '../parts/states';
import { useLineComments } from '../task/line-comments';
import { Toggle } from './diff-bar';
import { DiffContext } from './diff-context';
import { DiffView } from './diff-view';
import type * as Syntax from './syntax';

// The lines show without colours until the grammars have come.
const loadSyntax = (): Promise<typeof Syntax> => import('./syntax');

interface Props {
  view: RunView;
  taskView: TaskView;
}

function CommitDiff({ view: { run, commitId }, taskView: { task, state, reviews } }: Props): ReactNode {
  const comments = useLineComments(task.id);
  const [begun, begin] = useState<string | null>(null);
  const mayComment = useCan('approvals.decide') && state !== 'done';
  const colour = useModule(loadSyntax).data?.tokensOf;
  const reviewed = reviews.find(({ isOwn, decidedAt }) => isOwn && decidedAt < (run.finishedAt ?? ''));
  const since = useState(false);
  const source = `ext/console/diffs/${commitId}`;
  const path = reviewed && since[0] ? `${source}?since=${reviewed.artifactId}` : source;
  const diff = useFixed<Diff>(path);
  const sinceSwitch = reviewed && (
    <Toggle state={since} icon={<History size={14} />}>
      Since my last review
    </Toggle>
  );
  return (
    <DiffContext value={{ colour, commenting: mayComment ? { ...comments, begun, begin } : undefined }}>
      {diff.error && sinceSwitch}
      <Loaded resource={diff} what="the diff">
        {(loaded) => (
          <DiffView key={path} diff={loaded} source={source} taskId={task.id}>
            {sinceSwitch}
          </DiffView>
        )}
      </Loaded>
    </DiffContext>
  );
}

export function Changes({ view, taskView }: Props): ReactNode {
  const { run, commitId } = view;
  if (!commitId)
    return (
      <Empty icon={FileDiff} title="No changes to show">
        {run.status === 'running'
          ? 'The diff comes when the work is committed and pushed.'
          : 'This attempt left no commit.'}
      </Empty>
    );
  return (
    <div className="stack">
      {run.status !== 'succeeded' && run.status !== 'running' && (
        <Alert color="gray">This is the work that was saved when attempt {run.attempt} stopped.</Alert>
      )}
      <CommitDiff view={view} taskView={taskView} />
    </div>
  );
}
