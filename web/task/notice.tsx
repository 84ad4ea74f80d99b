import { Alert } from '@mantine/core';
import { CircleAlert, Hourglass } from 'lucide-react';
import type { ReactNode } from 'react';
import type { TaskView } from '../api/types';
import { isVerifying } from './review-facts';
import { forDone, forReview } from './review-notices';
import type { Said } from './said';
import { forSetback } from './setback-notices';

function whatToSay(view: TaskView): Said | null {
  const {
    state,
    runs: [run],
  } = view;
  if (state === 'review') return forReview(view);
  if (state === 'done') return forDone(view);
  if (
    run?.status === 'running' &&
    run.fencingToken <= view.task.claimEpoch &&
    run.claimId !== view.task.activeClaimId
  ) {
    return {
      color: 'orange',
      icon: CircleAlert,
      title: `Attempt ${run.attempt} was lost`,
      body: 'Its runner stopped answering. What it had not pushed is in its working copy.',
    };
  }
  return state === 'cancelled' || isVerifying(view) ? null : forSetback(view);
}

function waiting({ state, wait }: TaskView): Said | null {
  return wait && state !== 'review'
    ? { color: 'gray', icon: Hourglass, title: 'Waiting', body: wait.message }
    : null;
}

/** What last happened to the task, and what it waits for. */
export function Notice({ view }: { view: TaskView }): ReactNode {
  return [whatToSay(view), waiting(view)]
    .filter((said) => said !== null)
    .map(({ color, icon: Icon, title, body }) => (
      <Alert key={title} className="notice" color={color} icon={<Icon size={18} />} title={title}>
        {body}
      </Alert>
    ));
}
