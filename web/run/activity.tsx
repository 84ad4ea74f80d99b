import { Activity as ActivityIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { Virtuoso } from 'react-virtuoso';
import type { Action, Run, RunView } from '../api/types';
import { plural } from '../parts/format';
import { drawnMargin } from '../parts/long-list';
import { asText } from '../parts/loose';
import { MarkIcon } from '../parts/marks';
import { Empty, Loaded } from '../parts/states';
import { Elapsed } from '../parts/time';
import { Steps } from './steps';
import { useActions } from './use-run';

function describe({ action, metadata }: Action): [name: string, detail: string | null] {
  if (action.startsWith('tool.')) return [asText(metadata.tool) ?? action.slice(5), asText(metadata.summary)];
  if (action.endsWith('.turn')) return ['Agent turn', action.slice(0, -5)];
  if (action === 'checks.run') return ['Check', asText(metadata.check)];
  return [action === 'setup.run' ? 'Setup' : action, asText(metadata.summary)];
}

function ActionLine({ action, run }: { action: Action; run: Run }): ReactNode {
  const [name, detail] = describe(action);
  const open = run.status === 'running' ? 'running' : 'cancelled';
  const mark = ({ started: open, completed: 'succeeded', failed: 'failed' } as const)[action.status];
  return (
    <div className={`line action ${mark}`}>
      <MarkIcon mark={mark} />
      <strong>{name}</strong>
      <span className="mono dim grow cut" title={detail ?? undefined}>
        {detail}
      </span>
      <span className="dim">
        <Elapsed from={action.startedAt} to={action.finishedAt ?? run.finishedAt} />
      </span>
    </div>
  );
}

function ActionList({ actions, run }: { actions: Action[]; run: Run }): ReactNode {
  const live = run.status === 'running';
  if (actions.length === 0) {
    return (
      <Empty icon={ActivityIcon} title={live ? 'Waiting for the first action' : 'No action was recorded'} />
    );
  }
  // While the run is live the newest action is on top, where it needs no scrolling.
  const ordered = live ? actions.toReversed() : actions;
  return (
    <section aria-label="Actions">
      <p className="caption dim">
        {plural(actions.length, 'action')}
        {live && ', newest first'}
      </p>
      <div className="box">
        <Virtuoso
          useWindowScroll
          data={ordered}
          increaseViewportBy={drawnMargin(actions.length)}
          computeItemKey={(_, { id }) => id}
          itemContent={(_, action) => <ActionLine action={action} run={run} />}
        />
      </div>
    </section>
  );
}

export function Activity({ view }: { view: RunView }): ReactNode {
  const actions = useActions(view.run);
  return (
    <div className="stack">
      {view.run.status === 'running' && <Steps view={view} />}
      <Loaded resource={actions} what="the actions">
        {({ items }) => <ActionList actions={items} run={view.run} />}
      </Loaded>
    </div>
  );
}
