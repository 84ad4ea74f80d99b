import type { ReactNode } from 'react';
import { useLive } from '../api/hooks';
import type { DayFigures, RunnerView } from '../api/types';
import { Loaded } from '../parts/states';
import { DailyPlots } from './daily-plots';
import { RunnerCard } from './runner-card';
import { StartHelp } from './start-help';

const DETAILED_CARDS = 2;

const isWell = ({ silent, status }: RunnerView): boolean => !silent && status?.ready !== false;

const troubledFirst = (one: RunnerView, other: RunnerView): number =>
  Number(isWell(one)) - Number(isWell(other));

export function RunnersPage(): ReactNode {
  const runners = useLive<RunnerView[]>('ext/console/runners', 2000);
  const days = useLive<DayFigures[]>(`ext/console/days?utcOffset=${-new Date().getTimezoneOffset()}`, 30_000);
  return (
    <div className="stack">
      <h1>Runners</h1>
      <Loaded resource={days} what="the last days">
        {(figures) => <DailyPlots days={figures} />}
      </Loaded>
      <Loaded resource={runners} what="the runners">
        {(list) =>
          list.length > 0 ? (
            list
              .toSorted(troubledFirst)
              .map((runner) => (
                <RunnerCard key={runner.sessionId} runner={runner} brief={list.length > DETAILED_CARDS} />
              ))
          ) : (
            <StartHelp />
          )
        }
      </Loaded>
    </div>
  );
}
