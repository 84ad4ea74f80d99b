import { NativeSelect, Tabs } from '@mantine/core';
import { ChevronLeft, CircleDashed } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { Link, useLocation } from 'wouter';
import { useLive } from '../api/hooks';
import type { Run, TaskView } from '../api/types';
import type * as ChangesModule from '../diff/changes';
import { Lazy } from '../parts/lazy';
import { MarkBadge, MARKS } from '../parts/marks';
import { useShortcuts } from '../parts/shortcuts';
import { Empty, Loaded } from '../parts/states';
import { Ago } from '../parts/time';
import { Activity } from '../run/activity';
import { outcomeOf } from '../run/run-facts';
import { Transcript } from '../run/transcript';
import { useRun } from '../run/use-run';
import { lastListPlace } from '../tasks/list-place';
import { BaseStanding } from './base-standing';
import { Decisions } from './decisions';
import { Notice } from './notice';
import { Overview } from './overview';
import { ReplyBox } from './reply-box';

const TABS = { overview: 'Overview', changes: 'Changes', activity: 'Activity', transcript: 'Transcript' };

type Tab = keyof typeof TABS;

export type Place = {
  task: string;
  tab?: string;
  /** Without one the page follows the newest attempt. */
  attempt?: string;
};

const loadChanges = (): Promise<typeof ChangesModule> => import('../diff/changes');

function TabBody({ tab, view, run }: { tab: Tab; view: TaskView; run: Run | undefined }): ReactNode {
  const details = useRun(run);
  if (tab === 'overview') return <Overview view={view} run={run} details={details.data} />;
  if (!run)
    return (
      <Empty icon={CircleDashed} title="No attempt yet">
        This fills in when a runner takes the task.
      </Empty>
    );
  if (tab === 'changes')
    return (
      <Loaded resource={details} what="the attempt">
        {(loaded) => (
          <Lazy load={loadChanges}>
            {({ Changes }) => <Changes key={run.id} view={loaded} taskView={view} />}
          </Lazy>
        )}
      </Loaded>
    );
  const Body = { activity: Activity, transcript: Transcript }[tab];
  return (
    <div className="stack">
      <Loaded resource={details} what="the attempt">
        {(loaded) => <Body key={run.id} view={loaded} />}
      </Loaded>
      {tab === 'transcript' && <ReplyBox view={view} run={run} />}
    </div>
  );
}

function Attempts({ view, place }: { view: TaskView; place: Place }): ReactNode {
  const [, navigate] = useLocation();
  const { runs } = view;
  const named = Object.keys(TABS).find((name) => name === place.tab) as Tab | undefined;
  const asked = runs.find(({ attempt }) => String(attempt) === place.attempt);
  // An attempt that has just started has no diff, so the reader keeps the last one.
  const newest = named === 'changes' ? runs.find(({ status }) => status !== 'running') : undefined;
  const run = asked ?? newest ?? runs[0];
  const tab = named ?? (run?.status === 'running' ? 'transcript' : 'overview');
  const show = (wanted: string | null, attempt = (asked ?? runs[0])?.attempt): void => {
    const older = attempt === runs[0]?.attempt ? '' : `/${attempt}`;
    navigate(`/tasks/${place.task}/${wanted}${older}`, { replace: true });
  };
  // Once the tab is in the address, the reader stays there when an attempt starts or ends.
  useEffect(() => {
    if (!named) show(tab);
  });
  useShortcuts(Object.fromEntries(Object.keys(TABS).map((name, index) => [index + 1, () => show(name)])));

  return (
    <Tabs value={tab} onChange={(wanted) => show(wanted)}>
      <div className="tab-bar">
        <Tabs.List>
          {Object.entries(TABS).map(([name, label]) => (
            <Tabs.Tab key={name} value={name}>
              {label}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        {runs.length > 1 && (
          <NativeSelect
            aria-label="Attempt"
            size="xs"
            value={run?.attempt}
            data={runs.map((each) => ({
              value: String(each.attempt),
              label: `Attempt ${each.attempt} · ${MARKS[outcomeOf(each)].label}`,
            }))}
            onChange={(event) => show(tab, Number(event.target.value))}
          />
        )}
      </div>
      <Tabs.Panel value={tab}>
        <TabBody tab={tab} view={view} run={run} />
      </Tabs.Panel>
    </Tabs>
  );
}

export function TaskPage(place: Place): ReactNode {
  const resource = useLive<TaskView>(`ext/console/tasks/${encodeURIComponent(place.task)}`, 1000);
  return (
    <div className="stack">
      <Link to={lastListPlace().address} className="back dim">
        <ChevronLeft size={15} /> Tasks
      </Link>
      <Loaded resource={resource} what="the task">
        {(view) => (
          <>
            <div className="task-head">
              <div className="grow">
                <h1>{view.task.title}</h1>
                <div className="row wrap dim">
                  <span role="status" aria-label="State">
                    <MarkBadge mark={view.state} />
                  </span>
                  <span className="details">
                    <span className="mono">{view.task.publicId}</span>
                    {view.repository && <span title="Repository">{view.repository}</span>}
                    {view.agent && <span title="Agent">{view.agent}</span>}
                    <span>
                      Added <Ago time={view.task.createdAt} />
                    </span>
                  </span>
                </div>
              </div>
              <Decisions view={view} />
            </div>
            <Notice view={view} />
            <BaseStanding view={view} />
            <Attempts view={view} place={place} />
          </>
        )}
      </Loaded>
    </div>
  );
}
