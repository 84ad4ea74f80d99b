import { Alert, Button, CloseButton, Textarea } from '@mantine/core';
import type { ReactNode } from 'react';
import { reviewText } from '../../src/modules/server/review/review-text';
import { useCommand } from '../api/hooks';
import { request, RequestError } from '../api/request';
import { useDraft } from '../api/stored';
import type { LineComment, TaskView } from '../api/types';
import { Form } from '../parts/form';
import { plural } from '../parts/format';
import { Refusal } from '../parts/states';
import { BaseStanding } from './base-standing';
import type { Decision } from './decision-kinds';
import { type DraftComment, useLineComments, written } from './line-comments';

function bodyOf(decision: Decision, typed: string, drafts: DraftComment[]): object {
  const lines = drafts.map(({ path, line, side, code, text }): LineComment => ({
    path,
    line,
    side,
    code,
    text,
  }));
  if (decision.lines === 'listed') return { comment: typed.trim() ? typed : undefined, lines };
  return { comment: reviewText({ comment: typed, lines }) || undefined };
}

function inPlainWords(error: Error): never {
  const fault = error instanceof RequestError && (error.fields.comment ?? error.fields.text);
  throw fault ? new Error(`A comment ${fault}.`) : error;
}

function Gathered({ lines, remove }: { lines: DraftComment[]; remove: (anchor: string) => void }): ReactNode {
  return (
    <section aria-label="Comments on lines">
      <h3>With {plural(lines.length, 'comment')} on lines</h3>
      {lines.map(({ anchor, path, line, side, text }) => (
        <div key={anchor} className="row gathered">
          <div className="grow">
            <span className="mono dim">
              {path}:{line}
              {side === 'old' && ', deleted'}
            </span>
            <p className="plain">{text}</p>
          </div>
          <CloseButton aria-label={`Delete the comment on ${path}:${line}`} onClick={() => remove(anchor)} />
        </div>
      ))}
    </section>
  );
}

interface Props {
  decision: Decision;
  view: TaskView;
  onDone?: () => void;
}

export function DecisionForm({ decision, view, onDone }: Props): ReactNode {
  const [comment, setComment] = useDraft<string>(`${decision.title}/${view.task.id}`, '');
  const lineComments = useLineComments(view.task.id);
  const lines = decision.lines ? written(lineComments) : [];
  const { run, pending, error } = useCommand();
  const needsText = decision.asks !== undefined && lines.length === 0;
  const send = async (): Promise<void> => {
    if (needsText && !comment.trim()) throw new Error('Write something for the agent first.');
    await request('POST', decision.path, bodyOf(decision, comment, lines)).catch(inPlainWords);
    setComment('');
    if (decision.lines) lineComments.clear();
    onDone?.();
  };
  return (
    <Form onSubmit={() => run(send)}>
      <p>{decision.effect}</p>
      {decision.warning && <Alert color="red">{decision.warning}</Alert>}
      {decision.merges && <BaseStanding view={view} />}
      <Textarea
        label={decision.asks ?? 'Comment (optional)'}
        required={needsText}
        withAsterisk={false}
        rows={decision.asks ? 6 : 2}
        resize="vertical"
        data-autofocus
        value={comment}
        onChange={(event) => setComment(event.target.value)}
      />
      {lines.length > 0 && <Gathered lines={lines} remove={lineComments.remove} />}
      <Refusal error={error} />
      <div className="row end">
        <Button type="submit" color={decision.color} loading={pending}>
          {decision.verb}
        </Button>
      </div>
    </Form>
  );
}
