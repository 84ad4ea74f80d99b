import type { ReactNode } from 'react';
import { useCan } from '../api/permissions';
import type { Run, TaskView } from '../api/types';
import { Panel } from '../parts/panel';
import { Typed } from '../parts/typed';
import { causeOf } from '../run/run-facts';
import { CommentForm } from './comment-form';
import { DecisionForm } from './decision-form';
import { answer } from './decision-kinds';
import { useDeliveries } from './deliveries';
import { awaitsAnswer, stoppedToAsk } from './review-facts';

interface Props {
  view: TaskView;
  run: Run;
}

function Steering({ view, run }: Props): ReactNode {
  const deliveries = useDeliveries(view);
  // A delivered message shows in the conversation itself.
  const undelivered = view.comments.filter(
    ({ id, author, createdAt }) =>
      author.kind === 'human' && createdAt >= run.startedAt && deliveries && !deliveries.has(id),
  );
  return (
    <Panel title="Steer the agent">
      {undelivered.map(({ id, author, body }) => (
        <article key={id} className="comment">
          <strong>{author.displayName}</strong> <span className="dim">Not delivered yet</span>
          <Typed text={body} />
        </article>
      ))}
      <CommentForm
        taskId={view.task.id}
        label="Message to the agent"
        verb="Send"
        placeholder="It gets this at its next step, or before it hands in."
      />
    </Panel>
  );
}

/** Under the newest attempt's conversation: it steers the run, or answers the question that ended it. */
export function ReplyBox({ view, run }: Props): ReactNode {
  if (!useCan('tasks.write') || run !== view.runs[0]) return null;
  if (run.status === 'running' && view.state === 'running') return <Steering view={view} run={run} />;
  if (!stoppedToAsk(view) && !awaitsAnswer(view)) return null;
  return (
    <Panel title="Answer the agent">
      <div className="stack">
        {stoppedToAsk(view) && <Typed text={causeOf(run) ?? ''} />}
        <DecisionForm decision={answer(view)} view={view} />
      </div>
    </Panel>
  );
}
