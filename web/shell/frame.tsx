import { ActionIcon, Badge, Button, useComputedColorScheme, useMantineColorScheme } from '@mantine/core';
import { useDisclosure, useDocumentTitle } from '@mantine/hooks';
import { Moon, Plus, Sun, WifiOff } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useLocation } from 'wouter';
import { useLive } from '../api/hooks';
import { useCan } from '../api/permissions';
import type { Overview } from '../api/types';
import icon from '../icon.svg';
import { count } from '../parts/format';
import { useShortcuts } from '../parts/shortcuts';
import { NewTaskDialog } from '../tasks/new-task';
import { FrameContext } from './frame-context';
import { MoreMenu } from './more-menu';
import { NotificationSwitch } from './notifications';

const PAGES = { '/runners': 'Runners', '/schedules': 'Schedules', '/people': 'People' };

function SchemeSwitch(): ReactNode {
  const { setColorScheme } = useMantineColorScheme({ keepTransitions: true });
  const other =
    useComputedColorScheme('light', { getInitialValueInEffect: false }) === 'dark' ? 'light' : 'dark';
  return (
    <ActionIcon
      variant="subtle"
      color="gray"
      size="lg"
      aria-label={`Use the ${other} theme`}
      onClick={() => setColorScheme(other)}
    >
      {other === 'dark' ? <Moon size={18} /> : <Sun size={18} />}
    </ActionIcon>
  );
}

export function Frame({ children }: { children: ReactNode }): ReactNode {
  const [location, navigate] = useLocation();
  const { data: overview, error } = useLive<Overview>('ext/console/overview', 3000, {
    refreshWhenHidden: true,
  });
  const [adding, { open: addTask, close }] = useDisclosure();
  const waiting = overview?.needsPerson ?? 0;
  const canAdd = useCan('tasks.write');
  const canDecide = useCan('approvals.decide');

  useDocumentTitle(`${waiting > 0 ? `(${waiting}) ` : ''}Control Plane`);
  useShortcuts({ n: addTask, t: () => navigate('/'), u: () => navigate('/runners') });

  return (
    <FrameContext value={{ overview, addTask: canAdd ? addTask : undefined }}>
      <header className="top">
        <div className="page row">
          <Link to="/" className="brand row" aria-label="Control Plane">
            <img src={icon} alt="" width={26} height={26} />
            Control Plane
          </Link>
          <nav className="row grow" aria-label="Pages">
            <Link to="/" aria-current={location in PAGES ? undefined : 'page'}>
              Tasks
              {waiting > 0 && (
                <Badge color="violet" size="sm" title="Tasks that need you">
                  {count(waiting)}
                </Badge>
              )}
            </Link>
            {Object.entries(PAGES).map(([path, name]) => (
              <Link key={path} to={path} aria-current={location === path ? 'page' : undefined}>
                {name}
              </Link>
            ))}
          </nav>
          {canAdd && (
            <Button
              className="add-task"
              aria-label="New task"
              leftSection={<Plus size={16} />}
              onClick={addTask}
            >
              <span className="wide-only">New task</span>
            </Button>
          )}
          {canDecide && <NotificationSwitch />}
          <SchemeSwitch />
          <MoreMenu version={overview?.version} />
        </div>
      </header>
      {error && (
        <div className="offline row" role="alert">
          <WifiOff size={16} /> {error.message} What you see may be out of date.
        </div>
      )}
      <main className="page">{children}</main>
      <NewTaskDialog opened={adding && canAdd} onClose={close} />
    </FrameContext>
  );
}
