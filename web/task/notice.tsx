import { Alert } from '@mantine/core';
import { CircleAlert, GitPullRequest, Hourglass } from 'lucide-react';
import type { ReactNode } from 'react';
import type { TaskView } from '../api/types';
import { STALLS } from '../tasks/stalls';
import { isVerifying } from './review-facts';
import { forDone, forReview } from './review-notices';
import type { Said } from './said';
import { forFailure } from './failure-notices';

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
  return state === 'cancelled' || isVerifying(view) ? null : forFailure(view);
}

function waiting({ state, wait }: TaskView): Said | null {
  if (!wait || state === 'review') return null;
  const stall = STALLS[wait.code];
  const body = (
    <>
      {wait.message}
      {stall?.fix && <p>{stall.fix}</p>}
    </>
  );
  return { color: stall ? 'orange' : 'gray', icon: Hourglass, title: stall?.title ?? 'Waiting', body };
}

function onForge({ forge }: TaskView): Said | null {
  if (!forge?.wait) return null;
  const color = forge.ci?.state === 'failed' ? 'orange' : 'gray';
  return { color, icon: GitPullRequest, title: 'On the forge', body: forge.wait };
}

/** What last happened to the task, and what it waits for. */
export function Notice({ view }: { view: TaskView }): ReactNode {
  return [whatToSay(view), waiting(view), onForge(view)]
    .filter((said) => said !== null)
    .map(({ color, icon: Icon, title, body }) => (
      <Alert key={title} className="notice" color={color} icon={<Icon size={18} />} title={title}>
        {body}
      </Alert>
    ));
}
