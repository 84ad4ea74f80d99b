import { Alert, Button, Modal, Textarea } from '@mantine/core';
import { Check, Reply, RotateCw, Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useCommand } from '../api/hooks';
import { request } from '../api/request';
import type { Run, TaskView } from '../api/types';
import { Form } from '../parts/form';
import { shortCommit } from '../parts/format';
import { useShortcuts } from '../parts/shortcuts';
import { Refusal } from '../parts/states';
import { checksFailed, checksNotRun } from '../run/run-facts';
import { awaitsAnswer, reviewedIn } from './review-facts';

/** Made when its dialog opens, so that a decision never passes to a commit that arrived since. */
interface Decision {
  path: string;
  title: string;
  effect: ReactNode;
  verb: string;
  color?: string;
  warning?: string;
  /** Makes the comment required, and is its label. */
  asks?: string;
}

function checksWarning(run: Run): string | undefined {
  if (checksFailed(run)) return 'Checks failed on this commit.';
  return checksNotRun(run) ? 'Checks were not run on this commit.' : undefined;
}

function approval(view: TaskView): Decision {
  const reviewed = reviewedIn(view);
  const merges = view.verification?.checks.some(({ spec }) => spec?.skill === 'git.merge@1');
  return {
    path: `v1/approvals/${view.review?.approval.id}:approve`,
    title: 'Approve',
    verb: reviewed && merges ? 'Approve and merge' : 'Approve',
    color: 'teal',
    effect:
      reviewed && merges ? (
        <>
          Commit <code>{shortCommit(reviewed.commit)}</code> of attempt {reviewed.run?.attempt} will be merged
          into <code>{reviewed.target}</code>.
        </>
      ) : (
        'The task goes on with your approval.'
      ),
    warning: reviewed?.run && checksWarning(reviewed.run),
  };
}

const rejection = ({ review }: TaskView): Decision => ({
  path: `v1/approvals/${review?.approval.id}:reject`,
  title: 'Reject',
  verb: 'Send back',
  effect: 'The agent goes on from the same branch, with your comment in its prompt.',
  asks: 'What should change?',
});

const answer = (view: TaskView): Decision => ({
  ...rejection(view),
  title: 'Answer',
  verb: 'Send answer',
  effect: 'The agent goes on, with your answer in its prompt.',
  asks: 'Your answer',
});

const closing = (view: TaskView): Decision => ({
  ...approval(view),
  title: 'Close the task',
  verb: 'Close task',
  effect: 'The task is done. Nothing is merged.',
});

const retry = ({ task }: TaskView): Decision => ({
  path: `ext/tasks/${task.id}:retry`,
  title: 'Retry',
  verb: 'Retry',
  effect:
    'The task is queued again, and the agent reads your comment. With no comment, a push or a merge that was left is just repeated.',
});

const cancellation = ({ task }: TaskView): Decision => ({
  path: `ext/tasks/${task.id}:cancel`,
  title: 'Cancel the task',
  verb: 'Cancel task',
  color: 'red',
  effect:
    'A running agent is stopped and nothing is merged. The work so far is kept, and you can retry later.',
});

interface FormProps {
  decision: Decision;
  comment: string;
  setComment: (comment: string) => void;
  onDone: () => void;
}

function DecisionForm({ decision, comment, setComment, onDone }: FormProps): ReactNode {
  const { run, pending, error } = useCommand();
  const body = comment.trim() ? { comment } : {};
  return (
    <Form onSubmit={() => run(() => request('POST', decision.path, body).then(onDone))}>
      <p>{decision.effect}</p>
      {decision.warning && <Alert color="red">{decision.warning}</Alert>}
      <Textarea
        label={decision.asks ?? 'Comment (optional)'}
        required={decision.asks !== undefined}
        withAsterisk={false}
        maxLength={4000}
        rows={decision.asks ? 6 : 2}
        resize="vertical"
        data-autofocus
        value={comment}
        onChange={(event) => setComment(event.target.value)}
      />
      <Refusal error={error} />
      <div className="row end">
        <Button type="submit" color={decision.color} loading={pending}>
          {decision.verb}
        </Button>
      </div>
    </Form>
  );
}

export function Decisions({ view }: { view: TaskView }): ReactNode {
  const { state, review } = view;
  const [decision, setDecision] = useState<Decision | null>(null);
  const [opened, setOpened] = useState(false);
  // Drafts outlast the dialog, which a reviewer closes to look at the diff again.
  const [drafts, setDrafts] = useState<Record<string, string>>({});
  const ask = (make: (view: TaskView) => Decision) => (): void => {
    setDecision(make(view));
    setOpened(true);
  };
  const isQuestion = awaitsAnswer(view);
  useShortcuts(
    review ? { a: ask(isQuestion ? closing : approval), r: ask(isQuestion ? answer : rejection) } : {},
  );

  return (
    <div className="row wrap decisions">
      {state !== 'done' && state !== 'cancelled' && (
        <Button
          variant={state === 'running' || state === 'queued' ? 'default' : 'subtle'}
          color="gray"
          onClick={ask(cancellation)}
        >
          Cancel
        </Button>
      )}
      {(state === 'blocked' || state === 'cancelled') && (
        <Button leftSection={<RotateCw size={16} />} onClick={ask(retry)}>
          Retry
        </Button>
      )}
      {isQuestion && (
        <>
          <Button variant="default" leftSection={<Check size={16} />} onClick={ask(closing)}>
            Close
          </Button>
          <Button leftSection={<Reply size={16} />} onClick={ask(answer)}>
            Answer
          </Button>
        </>
      )}
      {review && !isQuestion && (
        <>
          <Button variant="default" leftSection={<Undo2 size={16} />} onClick={ask(rejection)}>
            Reject
          </Button>
          <Button color="teal" leftSection={<Check size={16} />} onClick={ask(approval)}>
            Approve
          </Button>
        </>
      )}
      <Modal title={decision?.title} opened={opened} onClose={() => setOpened(false)}>
        {decision && (
          <DecisionForm
            decision={decision}
            comment={drafts[decision.title] ?? ''}
            setComment={(comment) => setDrafts({ ...drafts, [decision.title]: comment })}
            onDone={() => {
              setDrafts({});
              setOpened(false);
            }}
          />
        )}
      </Modal>
    </div>
  );
}
