import { FileQuestion } from 'lucide-react';
import { lazy, type ReactNode, Suspense, useEffect } from 'react';
import { mutate } from 'swr';
import { Link, Route, Switch, useLocation, useRoute } from 'wouter';
import { useSession } from '../api/session';
import { Fallback } from '../parts/fallback';
import { Empty, Failure, Loading } from '../parts/states';
import { RunnersPage } from '../runners/runners-page';
import { TasksPage } from '../tasks/tasks-page';
import type { Place } from '../task/task-page';
import { Frame } from './frame';
import { SignInByLink, SignInPage } from './sign-in';

// Markdown, diffs and long lists load with the first task that is opened.
const TaskPage = lazy(async () => ({ default: (await import('../task/task-page')).TaskPage }));

function Pages(): ReactNode {
  const [location] = useLocation();
  const broken = (error: Error): ReactNode => (
    <Failure title="Cannot show this page" error={error} retry={() => window.location.reload()} />
  );
  return (
    <Fallback key={location.split('/', location.startsWith('/tasks/') ? 3 : 1).join()} show={broken}>
      <Suspense fallback={<Loading />}>
        <Switch>
          <Route<Place> path="/tasks/:task/:tab?/:attempt?">{(params) => <TaskPage {...params} />}</Route>
          <Route path="/runners" component={RunnersPage} />
          <Route path={/^\/(?:list\/(?<filter>\w+)(?:\/(?<page>[1-9]\d{0,5}))?)?$/}>
            {({ filter, page }) => <TasksPage filter={filter ?? 'all'} page={Number(page ?? 1)} />}
          </Route>
          <Route>
            <Empty icon={FileQuestion} title="There is no such page" action={<Link to="/">All tasks</Link>} />
          </Route>
        </Switch>
      </Suspense>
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
