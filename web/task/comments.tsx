import { Button, Textarea } from '@mantine/core';
import type { ReactNode } from 'react';
import { useCommand } from '../api/hooks';
import { create } from '../api/request';
import { useDraft } from '../api/stored';
import type { TaskView } from '../api/types';
import { Form } from '../parts/form';
import { Panel } from '../parts/panel';
import { Refusal } from '../parts/states';
import { Ago } from '../parts/time';
import { Typed } from '../parts/typed';
import { wordsOf } from './comment-words';

export function Comments({ view: { task, state, comments } }: { view: TaskView }): ReactNode {
  const [draft, setDraft] = useDraft<string>(`comment/${task.id}`, '');
  const { run, pending, error } = useCommand();
  const send = async (): Promise<void> => {
    await create(`v1/tasks/${task.id}/comments`, { body: draft });
    setDraft('');
  };
  return (
    <Panel title="Comments">
      {comments.map((comment) => (
        <article key={comment.id} className="comment">
          <div className="row">
            <strong>{comment.author.displayName}</strong>
            <span className="dim">
              <Ago time={comment.createdAt} />
            </span>
          </div>
          <Typed text={wordsOf(comment)} />
        </article>
      ))}
      <Form onSubmit={() => run(send)}>
        <Textarea
          aria-label="Comment"
          placeholder={state === 'done' ? 'Add a note.' : 'The next attempt reads what you write here.'}
          required
          resize="vertical"
          value={draft}
          onChange={(event) => setDraft(event.target.value)}
        />
        <Refusal error={error} />
        {draft && (
          <div className="row end">
            <Button type="submit" variant="default" loading={pending}>
              Comment
            </Button>
          </div>
        )}
      </Form>
    </Panel>
  );
}
