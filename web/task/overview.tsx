import type { ReactNode } from 'react';
import type { Run, RunView, TaskView } from '../api/types';
import { Markdown } from '../parts/markdown';
import { Panel } from '../parts/panel';
import { Checks, MergeChecks } from '../run/checks';
import { causeOf } from '../run/run-facts';
import { Neighbours, RunFigures } from '../run/run-figures';
import { Comments } from './comments';
import { ForgeFacts, Spend, TaskFacts } from './task-facts';

export function Overview({
  view,
  run,
  details,
}: {
  view: TaskView;
  run?: Run;
  details?: RunView;
}): ReactNode {
  const cause = run && causeOf(run);
  return (
    <div className="columns">
      <div className="stack">
        {cause && run !== view.runs[0] && (
          <Panel title="Why it stopped">
            <p className="plain red">{cause}</p>
          </Panel>
        )}
        {details?.summary && (
          <Panel title="Summary">
            <Markdown text={details.summary} />
          </Panel>
        )}
        <MergeChecks view={view} />
        {run && <Checks run={run} />}
        <Panel title="Description">
          {view.task.description ? (
            <Markdown text={view.task.description} />
          ) : (
            <p className="dim">There is only the title.</p>
          )}
        </Panel>
        <Comments view={view} />
      </div>
      <aside className="stack">
        {view.forge && <ForgeFacts forge={view.forge} />}
        {run && <RunFigures run={run} details={details} />}
        {details && <Neighbours view={details} />}
        <Spend budget={view.budget} />
        <TaskFacts view={view} />
      </aside>
    </div>
  );
}
