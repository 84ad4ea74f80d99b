import { Button, Textarea } from '@mantine/core';
import { type ReactNode, useState } from 'react';
import { useCommand } from '../api/hooks';
import { request } from '../api/request';
import type { TaskView } from '../api/types';
import { Form } from '../parts/form';
import { Markdown } from '../parts/markdown';
import { Panel } from '../parts/panel';
import { Refusal } from '../parts/states';
import { Ago } from '../parts/time';

export function Comments({ view: { task, state, comments } }: { view: TaskView }): ReactNode {
  const [draft, setDraft] = useState('');
  const { run, pending, error } = useCommand();
  const send = async (): Promise<void> => {
    await request('POST', `v1/tasks/${task.id}/comments`, { body: draft });
    setDraft('');
  };
  return (
    <Panel title="Comments">
      {comments.map(({ id, author, createdAt, body }) => (
        <article key={id} className="comment">
          <div className="row">
            <strong>{author.displayName}</strong>
            <span className="dim">
              <Ago time={createdAt} />
            </span>
          </div>
          <Markdown text={body} />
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
