import { CirclePause } from 'lucide-react';
import { type ReactNode, use } from 'react';
import { Link } from 'wouter';
import { spentDay } from '../../src/modules/protocol/budgets';
import { useLive } from '../api/hooks';
import type { Overview, TaskWaits } from '../api/types';
import { Panel } from '../parts/panel';
import { TaskLinks } from '../parts/task-links';
import { FrameContext } from '../shell/frame-context';
import { type Stall, STALLS } from './stalls';

const TASKS_NAMED = 5;

interface Reason extends Partial<Stall> {
  code: string;
  message: string | null;
  tasks?: string[];
}

/** What holds up every task. */
function generalReasons({ runners, obstacle, budget }: Overview): Reason[] {
  const none = {
    code: 'no_runner',
    title: 'No runner is connected',
    message: runners === 0 ? 'Queued tasks wait until one is.' : null,
    fix: <Link to="/runners">How to start one</Link>,
  };
  return [
    none,
    { code: 'runner_not_ready', message: obstacle },
    { code: 'day_budget_spent', message: spentDay(budget) },
  ].filter(({ message }) => message);
}

/** One code can have several causes. Tasks share a reason when their messages differ only in their own ids. */
function reasonsOf(rows: TaskWaits['items']): Reason[] {
  const reasons = new Map<string, Reason>();
  for (const { publicId, code, message } of rows) {
    if (!STALLS[code]) continue;
    const cause = message.replaceAll(publicId, '');
    const { tasks = [], ...first } = reasons.get(cause) ?? { code, message };
    reasons.set(cause, { ...first, tasks: [...tasks, publicId].slice(0, TASKS_NAMED) });
  }
  return [...reasons.values()];
}

/** Why work stands still, each reason once and with its fix, whatever the list is narrowed to. */
export function Standstill(): ReactNode {
  const { overview } = use(FrameContext);
  const { data } = useLive<TaskWaits>('ext/console/waits', 3000);
  if (!data?.moving) return null;
  const general = overview ? generalReasons(overview) : [];
  const own = reasonsOf(data.items).filter(({ code }) => general.every((each) => each.code !== code));
  const reasons = [...general, ...own].map((reason) => ({ ...STALLS[reason.code], ...reason }));
  if (reasons.length === 0) return null;
  return (
    <Panel title="Why work stands still">
      <div className="stack">
        {reasons.map(({ title, message, fix, tasks }) => (
          <div key={message} className="reason">
            <CirclePause size={18} className="mark orange" />
            <div>
              <p>
                <strong>{title}</strong> {tasks && <TaskLinks ids={tasks} />}
              </p>
              <p className="plain">{message}</p>
              {fix && <p>{fix}</p>}
            </div>
          </div>
        ))}
      </div>
    </Panel>
  );
}
