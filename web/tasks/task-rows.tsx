import { Badge } from '@mantine/core';
import type { ReactNode } from 'react';
import { Link } from 'wouter';
import type { TaskList, TaskRow } from '../api/types';
import { count, dollars, words } from '../parts/format';
import { LineCounts, MarkIcon, MARKS } from '../parts/marks';
import { useShortcuts } from '../parts/shortcuts';
import { Ago } from '../parts/time';
import { causeOf, checksFailed, costOf, diffstatOf } from '../run/run-facts';

function moveFocus(step: number): void {
  const rows = [...document.querySelectorAll<HTMLElement>('.task-row')];
  const next = rows.findIndex((row) => row === document.activeElement) + step;
  rows[Math.max(0, next)]?.focus();
}

function Row({ task }: { task: TaskRow }): ReactNode {
  const { publicId, title, state, priority, updatedAt, run } = task;
  const diffstat = run && diffstatOf(run);
  const cost = run && costOf(run);
  const unmerged = state === 'blocked' && run?.status === 'succeeded' && 'Handed in, but not merged';
  const cause =
    task.wait ?? (run && (state === 'blocked' || state === 'queued') && (causeOf(run) ?? unmerged));
  return (
    <Link to={`/tasks/${encodeURIComponent(publicId)}`} className="task-row">
      <MarkIcon mark={state} size={18} />
      <span className="what">
        <span className="title">{title}</span>
        <span className="details dim">
          <span className="mono">{publicId}</span>
          {task.repository && (
            <span className="cut route" title="Repository">
              {task.repository}
            </span>
          )}
          {task.agent && (
            <span className="cut route" title="Agent">
              {task.agent}
            </span>
          )}
          {run && run.attempt > 1 && <span>Attempt {run.attempt}</span>}
          {cause && (
            <span className="cut" title={cause}>
              {cause}
            </span>
          )}
        </span>
      </span>
      <span className="figures dim">
        {run && checksFailed(run) && (
          <Badge color="red" variant="light">
            Checks failed
          </Badge>
        )}
        {priority !== 'medium' && (
          <Badge color={priority === 'critical' ? 'orange' : 'gray'} variant="light">
            {words(priority)}
          </Badge>
        )}
        {diffstat && <LineCounts {...diffstat} />}
        {cost !== null && <span title="Cost of the last attempt">{dollars(cost)}</span>}
        <Ago time={updatedAt} />
      </span>
    </Link>
  );
}

/** The server sends what needs a person first, so the groups come out in that order. */
export function TaskRows({ list: { items, counts } }: { list: TaskList }): ReactNode {
  useShortcuts({ j: () => moveFocus(1), k: () => moveFocus(-1) });
  return [...new Set(items.map(({ state }) => state))].map((state) => (
    <section key={state} className="task-group" aria-label={MARKS[state].label}>
      <h2>
        {MARKS[state].label} <span className="dim">{count(counts[state])}</span>
      </h2>
      <div className="box">
        {items
          .filter((task) => task.state === state)
          .map((task) => (
            <Row key={task.publicId} task={task} />
          ))}
      </div>
    </section>
  ));
}
