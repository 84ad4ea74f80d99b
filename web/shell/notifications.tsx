import { ActionIcon } from '@mantine/core';
import { Bell, BellRing } from 'lucide-react';
import { type ReactNode, useEffect, useRef, useState } from 'react';
import { useLive } from '../api/hooks';
import { store, useStored } from '../api/stored';
import type { TaskList, TaskRow } from '../api/types';
import { MARKS } from '../parts/marks';

const KEY = 'cpa-notify';
const EVERY_MS = 3000;

const occasionOf = ({ publicId, state, run }: TaskRow): string => `${publicId} ${state} ${run?.id}`;

function notify(task: TaskRow): void {
  // With one tag, several tabs show one notification.
  const options = { body: task.title, tag: occasionOf(task) };
  const shown = new Notification(`${task.publicId}: ${MARKS[task.state].label}`, options);
  shown.onclick = () => {
    focus();
    location.hash = `/tasks/${encodeURIComponent(task.publicId)}`;
    shown.close();
  };
}

/** Each state lists its latest change first, so a page of it has whatever is new. */
function Watcher({ state }: { state: 'review' | 'blocked' }): ReactNode {
  const { data } = useLive<TaskList>(`ext/console/tasks?states=${state}`, EVERY_MS, {
    refreshWhenHidden: true,
  });
  const last = useRef<TaskRow[] | null>(null);
  useEffect(() => {
    if (!data) return;
    const before = last.current;
    last.current = data.items;
    if (!before || document.hasFocus()) return;
    const known = new Set(before.map(occasionOf));
    // An old task that moves up from the next page is no news.
    const since = before[0]?.updatedAt ?? '';
    data.items.filter((task) => task.updatedAt >= since && !known.has(occasionOf(task))).forEach(notify);
  }, [data]);
  return null;
}

/** A phone's browser notifies only through a service worker, and one on plain HTTP not at all. */
const permissionNow = (): NotificationPermission =>
  'Notification' in window && !/Android/.test(navigator.userAgent) ? Notification.permission : 'denied';

/** Offers to tell of tasks that need a person while the console is in the background. */
export function NotificationSwitch(): ReactNode {
  const [permission, setPermission] = useState(permissionNow);
  const isOn = useStored(KEY) !== null && permission === 'granted';
  if (permission === 'denied') return null;
  const toggle = async (): Promise<void> => {
    if (!isOn) setPermission(await Notification.requestPermission());
    store(KEY, isOn ? null : 'on');
  };
  const label = 'Notify me when a task needs me';
  return (
    <span className="wide-only">
      <ActionIcon
        variant={isOn ? 'light' : 'subtle'}
        color={isOn ? undefined : 'gray'}
        size="lg"
        display="flex"
        title={label}
        aria-label={label}
        aria-pressed={isOn}
        onClick={() => void toggle()}
      >
        {isOn ? <BellRing size={18} /> : <Bell size={18} />}
      </ActionIcon>
      {isOn && <Watcher state="review" />}
      {isOn && <Watcher state="blocked" />}
    </span>
  );
}
