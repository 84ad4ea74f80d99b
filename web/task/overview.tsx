import type { ReactNode } from 'react';
import type { Run, RunView, TaskView } from '../api/types';
import { dollars, words } from '../parts/format';
import { asText } from '../parts/loose';
import { Markdown } from '../parts/markdown';
import { Facts, Panel } from '../parts/panel';
import { Checks, MergeChecks } from '../run/checks';
import { causeOf, costOf } from '../run/run-facts';
import { Neighbours, RunFigures } from '../run/run-figures';
import { Comments } from './comments';

function TaskFacts({ view: { task, runs } }: { view: TaskView }): ReactNode {
  const costs = runs.map(costOf).filter((cost) => cost !== null);
  return (
    <Panel title="Task">
      <Facts
        facts={[
          ['Priority', words(task.priority)],
          ['Type', task.typeKey],
          ['Base branch', asText(task.customFields.baseBranch)],
          ['Attempts', runs.length],
          ['Total cost', costs.length > 0 && dollars(costs.reduce((sum, cost) => sum + cost))],
        ]}
      />
    </Panel>
  );
}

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
        {run && <RunFigures run={run} details={details} />}
        {details && <Neighbours view={details} />}
        <TaskFacts view={view} />
      </aside>
    </div>
  );
}
