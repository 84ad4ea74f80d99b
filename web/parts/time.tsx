import { type ReactNode, useEffect, useState } from 'react';
import { ago, duration } from './format';

function useNow(everyMs: number | null): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    if (everyMs === null) return undefined;
    const timer = setInterval(() => setNow(Date.now()), everyMs);
    return () => clearInterval(timer);
  }, [everyMs]);
  return now;
}

export function Ago({ time }: { time: string }): ReactNode {
  return (
    <time dateTime={time} title={new Date(time).toLocaleString()}>
      {ago(time, useNow(30_000))}
    </time>
  );
}

/** Counts up until there is an end. */
export function Elapsed({ from, to }: { from: string; to: string | null }): ReactNode {
  const now = useNow(to ? null : 500);
  return duration((to ? Date.parse(to) : now) - Date.parse(from));
}
