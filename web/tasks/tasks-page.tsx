import { Button, Pagination, TextInput } from '@mantine/core';
import { useDebouncedValue, useSessionStorage } from '@mantine/hooks';
import { Inbox, Search, SearchX } from 'lucide-react';
import { type ReactNode, use, useRef } from 'react';
import { Link, Redirect, useLocation } from 'wouter';
import { useLive } from '../api/hooks';
import type { TaskList, TaskState } from '../api/types';
import { count } from '../parts/format';
import { useShortcuts } from '../parts/shortcuts';
import { Empty, Loaded } from '../parts/states';
import { StalledQueue } from '../runners/stalled-queue';
import { FrameContext } from '../shell/frame-context';
import { TaskRows } from './task-rows';

interface Filter {
  key: string;
  label: string;
  states: TaskState[];
  whenEmpty: string;
}

const ALL: Filter = {
  key: 'all',
  label: 'All',
  states: ['review', 'blocked', 'running', 'queued', 'done', 'cancelled'],
  whenEmpty: 'No tasks yet',
};

const FILTERS: Filter[] = [
  ALL,
  { key: 'waiting', label: 'Needs you', states: ['review', 'blocked'], whenEmpty: 'Nothing needs you' },
  { key: 'running', label: 'Running', states: ['running'], whenEmpty: 'Nothing is running' },
  { key: 'queued', label: 'Queued', states: ['queued'], whenEmpty: 'The queue is empty' },
  { key: 'done', label: 'Done', states: ['done'], whenEmpty: 'Nothing is done yet' },
  { key: 'cancelled', label: 'Cancelled', states: ['cancelled'], whenEmpty: 'Nothing was cancelled' },
];

const totalOf = ({ states }: Filter, { counts }: TaskList): number =>
  states.reduce((sum, state) => sum + counts[state], 0);

function NoTasks({ filter, search }: { filter: Filter; search: string }): ReactNode {
  const { addTask } = use(FrameContext);
  if (search)
    return (
      <Empty icon={SearchX} title="No task matches">
        The search looks at ids, titles and descriptions.
      </Empty>
    );
  if (filter !== ALL) return <Empty icon={Inbox} title={filter.whenEmpty} />;
  return (
    <Empty
      icon={Inbox}
      color="indigo"
      title={filter.whenEmpty}
      action={<Button onClick={addTask}>Add a task</Button>}
    >
      Describe a change. An agent makes it on a branch of its own, and you review it here.
    </Empty>
  );
}

export function TasksPage({ filter: key, page }: { filter: string; page: number }): ReactNode {
  const filter = FILTERS.find((each) => each.key === key) ?? ALL;
  const [, navigate] = useLocation();
  const [typed, setTyped] = useSessionStorage({
    key: 'cpa-search',
    defaultValue: '',
    getInitialValueInEffect: false,
  });
  const [search] = useDebouncedValue(typed.trim(), 150);
  const query = new URLSearchParams({
    states: filter.states.join(),
    page: String(page),
    ...(search && { q: search }),
  });
  const list = useLive<TaskList>(`ext/console/tasks?${query}`, 2000, { keepPreviousData: true });
  const searchField = useRef<HTMLInputElement>(null);
  useShortcuts({ '/': () => searchField.current?.select() });

  const showPage = (wanted: number): void => {
    navigate(`/list/${filter.key}/${wanted}`);
    scrollTo(0, 0);
  };

  return (
    <div className="stack">
      <div className="row wrap">
        <h1 className="grow">Tasks</h1>
        <TextInput
          ref={searchField}
          className="search"
          type="search"
          aria-label="Search tasks"
          placeholder="Search"
          maxLength={200}
          leftSection={<Search size={15} />}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      </div>
      <nav className="filters" aria-label="States">
        {FILTERS.map((each) => (
          <Link key={each.key} to={`/list/${each.key}`} aria-current={each === filter ? 'page' : undefined}>
            {each.label} {list.data && <span className="dim">{count(totalOf(each, list.data))}</span>}
          </Link>
        ))}
      </nav>
      {Boolean(list.data?.counts.queued) && <StalledQueue />}
      <Loaded resource={list} what="the tasks">
        {(tasks) => {
          const pages = Math.ceil(totalOf(filter, tasks) / tasks.pageSize);
          if (page > Math.max(1, pages)) return <Redirect to={`/list/${filter.key}`} replace />;
          if (pages === 0) return <NoTasks filter={filter} search={search} />;
          return (
            <>
              <TaskRows list={tasks} />
              <Pagination
                className="pages"
                total={pages}
                value={page}
                onChange={showPage}
                size="sm"
                hideWithOnePage
                getControlProps={(control) => ({ 'aria-label': `The ${control} page` })}
              />
            </>
          );
        }}
      </Loaded>
    </div>
  );
}
