import { FileQuestion } from 'lucide-react';
import { type ReactNode, useEffect } from 'react';
import { mutate } from 'swr';
import { Link, Route, Switch, useLocation, useRoute } from 'wouter';
import { useSession } from '../api/session';
import { Fallback } from '../parts/fallback';
import { Lazy } from '../parts/lazy';
import { Empty, Failure } from '../parts/states';
import { RunnersPage } from '../runners/runners-page';
import { TasksPage } from '../tasks/tasks-page';
import type * as TaskPageModule from '../task/task-page';
import type * as PeopleModule from '../team/people-page';
import type * as SchedulesModule from '../team/schedules-page';
import { Frame } from './frame';
import { SignInByLink, SignInPage } from './sign-in';

// Markdown and long lists load with the first task that is opened.
const loadTaskPage = (): Promise<typeof TaskPageModule> => import('../task/task-page');
const loadSchedules = (): Promise<typeof SchedulesModule> => import('../team/schedules-page');
const loadPeople = (): Promise<typeof PeopleModule> => import('../team/people-page');

function Pages(): ReactNode {
  const [location] = useLocation();
  const broken = (error: Error): ReactNode => (
    <Failure title="Cannot show this page" error={error} retry={() => window.location.reload()} />
  );
  return (
    <Fallback key={location.split('/', location.startsWith('/tasks/') ? 3 : 1).join()} show={broken}>
      <Switch>
        <Route<TaskPageModule.Place> path="/tasks/:task/:tab?/:attempt?">
          {(params) => <Lazy load={loadTaskPage}>{({ TaskPage }) => <TaskPage {...params} />}</Lazy>}
        </Route>
        <Route path="/runners" component={RunnersPage} />
        <Route path="/schedules">
          <Lazy load={loadSchedules}>{({ SchedulesPage }) => <SchedulesPage />}</Lazy>
        </Route>
        <Route path="/people">
          <Lazy load={loadPeople}>{({ PeoplePage }) => <PeoplePage />}</Lazy>
        </Route>
        <Route path={/^\/(?:list\/(?<filter>\w+)(?:\/(?<page>[1-9]\d{0,5}))?)?$/}>
          {({ filter, page }) => <TasksPage filter={filter ?? 'all'} page={Number(page ?? 1)} />}
        </Route>
        <Route>
          <Empty icon={FileQuestion} title="There is no such page" action={<Link to="/">All tasks</Link>} />
        </Route>
      </Switch>
    </Fallback>
  );
}

export function App(): ReactNode {
  const session = useSession();
  useEffect(() => {
    // Nothing that was read outlasts the session.
    if (!session) void mutate(() => true, undefined, { revalidate: false });
  }, [session]);
  const [, link] = useRoute<{ ticket: string; page?: string }>(/^\/sign-in\/(?<ticket>[^/]+)(?<page>\/.*)?$/);
  if (link) return <SignInByLink key={link.ticket} ticket={link.ticket} page={link.page ?? '/'} />;
  if (!session) return <SignInPage />;
  return (
    <Frame>
      <Pages />
    </Frame>
  );
}
