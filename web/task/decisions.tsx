import { Badge, Button, Modal } from '@mantine/core';
import { Check, Reply, RotateCw, Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useCan } from '../api/permissions';
import type { TaskView } from '../api/types';
import { plural } from '../parts/format';
import { useShortcuts } from '../parts/shortcuts';
import { DecisionForm } from './decision-form';
import {
  answer,
  approval,
  cancellation,
  closing,
  type Decision,
  rejection,
  retry,
  submission,
} from './decision-kinds';
import { HandsOnMenu } from './hands-on-menu';
import { useLineComments, written } from './line-comments';
import { awaitsAnswer, stoppedToAsk } from './review-facts';

function Buttons({ view }: { view: TaskView }): ReactNode {
  const { state, review } = view;
  const [decision, setDecision] = useState<Decision | null>(null);
  const [opened, setOpened] = useState(false);
  const gathered = written(useLineComments(view.task.id)).length;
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
      {stoppedToAsk(view) && (
        <Button leftSection={<Reply size={16} />} onClick={ask(answer)}>
          Answer
        </Button>
      )}
      {(state === 'blocked' || state === 'cancelled' || view.wait?.code === 'backing_off') &&
        !stoppedToAsk(view) && (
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
          <Button
            variant="default"
            leftSection={<Undo2 size={16} />}
            rightSection={
              gathered > 0 && (
                <Badge size="sm" title={`With ${plural(gathered, 'comment')} on lines`} aria-hidden>
                  {gathered}
                </Badge>
              )
            }
            onClick={ask(rejection)}
          >
            Reject
          </Button>
          <Button color="teal" leftSection={<Check size={16} />} onClick={ask(approval)}>
            Approve
          </Button>
        </>
      )}
      {state !== 'done' && <HandsOnMenu view={view} onSubmit={ask(submission)} />}
      <Modal title={decision?.title} opened={opened} onClose={() => setOpened(false)}>
        {decision && <DecisionForm decision={decision} view={view} onDone={() => setOpened(false)} />}
      </Modal>
    </div>
  );
}

/** Every role that may decide may also cancel, retry, edit and submit. */
export function Decisions({ view }: { view: TaskView }): ReactNode {
  return useCan('approvals.decide') && <Buttons view={view} />;
}
