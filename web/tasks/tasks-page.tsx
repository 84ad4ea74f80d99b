import { Pagination, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { Search } from 'lucide-react';
import { type ReactNode, useRef } from 'react';
import { Link, Redirect, useLocation } from 'wouter';
import { useLive } from '../api/hooks';
import type { TaskList } from '../api/types';
import { count } from '../parts/format';
import { useShortcuts } from '../parts/shortcuts';
import { Loaded } from '../parts/states';
import { useQuery } from '../shell/address';
import { ALL, FILTERS, listAddress, type Narrowing, totalOf } from './filters';
import { useListPlace } from './list-place';
import { NoTasks } from './no-tasks';
import { RoutingFilters } from './routing-filters';
import { Standstill } from './standstill';
import { TaskRows } from './task-rows';

const TYPING_MS = 150;

export function TasksPage({ filter: key, page }: { filter: string; page: number }): ReactNode {
  const filter = FILTERS.find((each) => each.key === key) ?? ALL;
  const [, navigate] = useLocation();
  const narrowing: Narrowing = Object.fromEntries(useQuery());
  const narrow = (change: Narrowing): void =>
    navigate(listAddress(filter, { ...narrowing, ...change }), { replace: true });
  const typed = narrowing.q?.trim() ?? '';
  const [search] = useDebouncedValue(typed, TYPING_MS);
  const query = new URLSearchParams({
    ...narrowing,
    q: search,
    states: filter.states.join(),
    page: String(page),
  });
  const list = useLive<TaskList>(`ext/console/tasks?${query}`, 2000, { keepPreviousData: true });
  const isCurrent = !list.isLoading && !list.error && search === typed;
  useListPlace(list.data !== undefined);
  const searchField = useRef<HTMLInputElement>(null);
  useShortcuts({ '/': () => searchField.current?.select() });

  return (
    <div className="stack">
      <div className="row wrap">
        <h1 className="grow">Tasks</h1>
        <RoutingFilters narrowing={narrowing} narrow={narrow} />
        <TextInput
          ref={searchField}
          className="search"
          type="search"
          aria-label="Search tasks"
          placeholder="Search"
          maxLength={200}
          leftSection={<Search size={15} />}
          value={narrowing.q ?? ''}
          onChange={(event) => narrow({ q: event.target.value })}
        />
      </div>
      <nav className="filters" aria-label="States">
        {FILTERS.map((each) => (
          <Link
            key={each.key}
            to={listAddress(each, narrowing)}
            aria-current={each === filter ? 'page' : undefined}
          >
            {each.label} {list.data && <span className="dim">{count(totalOf(each, list.data))}</span>}
          </Link>
        ))}
      </nav>
      {list.data && <Standstill />}
      <Loaded resource={list} what="the tasks">
        {(tasks) => {
          const pages = Math.ceil(totalOf(filter, tasks) / tasks.pageSize);
          const last = Math.max(1, pages);
          if (isCurrent && page > last) return <Redirect to={listAddress(filter, narrowing, last)} replace />;
          if (pages === 0) return <NoTasks filter={filter} narrowing={narrowing} list={tasks} />;
          return (
            <>
              <TaskRows list={tasks} />
              <Pagination
                className="pages"
                total={pages}
                value={page}
                onChange={(wanted) => navigate(listAddress(filter, narrowing, wanted))}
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
