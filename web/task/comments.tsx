import type { ReactNode } from 'react';
import { useCan } from '../api/permissions';
import type { TaskState, TaskView } from '../api/types';
import { Panel } from '../parts/panel';
import { Ago } from '../parts/time';
import { Typed } from '../parts/typed';
import { CommentForm } from './comment-form';
import { wordsOf } from './comment-words';
import { useDeliveries } from './deliveries';

const HINTS: Partial<Record<TaskState, string>> = {
  running: 'The agent reads what you write here before it hands in.',
  done: 'Add a note.',
};

export function Comments({ view }: { view: TaskView }): ReactNode {
  const { task, state, comments } = view;
  const deliveries = useDeliveries(view);
  if (!useCan('tasks.write') && comments.length === 0) return null;
  return (
    <Panel title="Comments">
      {comments.map((comment) => (
        <article key={comment.id} className="comment">
          <div className="row wrap">
            <strong>{comment.author.displayName}</strong>
            <span className="dim">
              <Ago time={comment.createdAt} />
              {deliveries?.get(comment.id) && ` · delivered in attempt ${deliveries.get(comment.id)}`}
            </span>
          </div>
          <Typed text={wordsOf(comment)} />
        </article>
      ))}
      <CommentForm
        taskId={task.id}
        label="Comment"
        verb="Comment"
        placeholder={HINTS[state] ?? 'The next attempt reads what you write here.'}
      />
    </Panel>
  );
}
