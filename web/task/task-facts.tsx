import type { ReactNode } from 'react';
import type { TaskBudget } from '../../src/modules/protocol/budgets';
import { MODEL_FIELD } from '../../src/modules/protocol/routing';
import { useLive } from '../api/hooks';
import type { ForgeStanding, Task, TaskStanding, TaskView } from '../api/types';
import { count, dollars, moment, words } from '../parts/format';
import { asText } from '../parts/loose';
import { Outward } from '../parts/outward';
import { Facts, Panel } from '../parts/panel';
import { TaskLinks } from '../parts/task-links';

export const useStanding = ({ id }: Task): TaskStanding | undefined =>
  useLive<TaskStanding>(`ext/tasks/${id}/standing`, 10_000).data;

/** The server takes a time with no offset as UTC, and a browser as local. */
export const startOf = ({ startDate }: Task): string | null =>
  startDate && (/T[\d:.]+$/.test(startDate) ? `${startDate}Z` : startDate);

export function TaskFacts({ view: { task, runs, repository, agent } }: { view: TaskView }): ReactNode {
  const standing = useStanding(task);
  const after = standing?.after.map(({ publicId }) => publicId) ?? [];
  const start = startOf(task);
  return (
    <Panel title="Task">
      <Facts
        facts={[
          ['Repository', repository],
          ['Base branch', asText(task.customFields.baseBranch)],
          ['Assigned to', agent],
          ['Model', asText(task.customFields[MODEL_FIELD])],
          ['Priority', words(task.priority)],
          ['Type', task.typeKey],
          ['Added by', standing?.addedBy],
          ['After', after.length > 0 && <TaskLinks ids={after} />],
          ['Not before', start && moment(start)],
          ['Attempts', runs.length],
        ]}
      />
    </Panel>
  );
}

function against(spent: number, cap: number | null, show: (amount: number) => string): ReactNode {
  if (cap === null) return spent > 0 && show(spent);
  const text = `${show(spent)} of ${show(cap)}`;
  return (
    <>
      {text}
      <progress className={spent >= cap ? 'spent red' : 'spent'} value={spent} max={cap} aria-label={text} />
    </>
  );
}

export function Spend({ budget: { spent, caps, day } }: { budget: TaskBudget }): ReactNode {
  const facts: [string, ReactNode][] = [
    [spent.estimated ? 'Estimated cost' : 'Total cost', against(spent.usd, caps.usd, dollars)],
    ['Tokens', against(spent.tokens, caps.tokens, count)],
    ['All tasks today', day.capUsd !== null && against(day.spentUsd, day.capUsd, dollars)],
  ];
  return (
    facts.some(([, value]) => value !== false) && (
      <Panel title="Spend">
        <Facts facts={facts} />
      </Panel>
    )
  );
}

export function ForgeFacts({ forge: { issue, pullRequest, ci } }: { forge: ForgeStanding }): ReactNode {
  const state = pullRequest?.draft && pullRequest.state === 'open' ? 'draft' : pullRequest?.state;
  return (
    <Panel title="Forge">
      <Facts
        facts={[
          ['Issue', issue && <Outward href={issue.url}>#{issue.number}</Outward>],
          [
            'Pull request',
            pullRequest && (
              <Outward href={pullRequest.url}>
                #{pullRequest.number}, {state}
              </Outward>
            ),
          ],
          [
            'CI',
            ci && (
              <span className={ci.state === 'failed' ? 'red' : undefined}>
                {words(ci.state)}
                {ci.failed.length > 0 && `: ${ci.failed.join(', ')}`}
              </span>
            ),
          ],
        ]}
      />
    </Panel>
  );
}
