import { type ReactNode, useState } from 'react';
import type { DayFigures } from '../api/types';
import { count, dollars } from '../parts/format';
import { Panel } from '../parts/panel';

type Series = { key: Exclude<keyof DayFigures, 'day'>; label: string; color: string }[];

const RUNS: Series = [
  { key: 'succeeded', label: 'succeeded', color: 'teal' },
  { key: 'failed', label: 'failed', color: 'red' },
  { key: 'other', label: 'other', color: 'gray' },
];

const COST: Series = [{ key: 'costUsd', label: 'spent', color: 'indigo' }];

const dayName = (day = ''): string =>
  new Date(day).toLocaleDateString('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });

interface PlotProps {
  title: string;
  days: DayFigures[];
  series: Series;
  format: (value: number) => string;
}

function Plot({ title, days, series, format }: PlotProps): ReactNode {
  const totals = days.map((day) => series.reduce((sum, { key }) => sum + day[key], 0));
  const highest = Math.max(...totals);
  const [pointed, point] = useState<string | null>(null);
  const sum = (
    <span className="dim">
      {format(totals.reduce((all, total) => all + total, 0))} in {days.length} days
    </span>
  );
  return (
    <Panel title={title} aside={sum}>
      <div className="plot" onMouseLeave={() => point(null)}>
        <span className="scale dim">{pointed ?? (highest > 0 ? format(highest) : 'Nothing yet')}</span>
        {days.map((day) => {
          const text = `${dayName(day.day)}: ${series.map(({ key, label }) => `${format(day[key])} ${label}`).join(', ')}`;
          return (
            <div
              key={day.day}
              className="bar"
              role="img"
              aria-label={text}
              onPointerEnter={() => point(text)}
              onClick={() => point(text)}
            >
              {series.map(
                ({ key, color }) =>
                  day[key] > 0 && (
                    <i key={key} className={color} style={{ height: `${(100 * day[key]) / highest}%` }} />
                  ),
              )}
            </div>
          );
        })}
      </div>
      <div className="axis dim">
        <span>{dayName(days[0]?.day)}</span>
        {series.length > 1 && (
          <span className="row">
            {series.map(({ key, label, color }) => (
              <span key={key}>
                <i className={color} /> {label}
              </span>
            ))}
          </span>
        )}
        <span>Today</span>
      </div>
    </Panel>
  );
}

export function DailyPlots({ days }: { days: DayFigures[] }): ReactNode {
  return (
    <div className="pair">
      <Plot title="Runs per day" days={days} series={RUNS} format={count} />
      <Plot title="Cost per day" days={days} series={COST} format={dollars} />
    </div>
  );
}
