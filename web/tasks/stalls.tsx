import type { ReactNode } from 'react';
import { Link } from 'wouter';

export interface Stall {
  title: string;
  /** What to do in the console, beyond what the server's message says. */
  fix?: ReactNode;
}

const SEE_RUNNERS = <Link to="/runners">See the runners</Link>;

/** The server's reasons that may need a person, by code. Any other wait ends by itself. */
export const STALLS: Record<string, Stall> = {
  no_runner: { title: 'No runner takes the task', fix: SEE_RUNNERS },
  runner_not_ready: { title: 'No runner is ready', fix: SEE_RUNNERS },
  runner_silent: { title: 'A runner is silent', fix: SEE_RUNNERS },
  day_budget_spent: { title: 'No budget is left today' },
  push_owed: { title: 'The forge has not taken a push', fix: SEE_RUNNERS },
  backing_off: { title: 'An attempt failed', fix: 'Retry, on the task’s page, starts the next attempt now.' },
  predecessor_cancelled: {
    title: 'An earlier task was cancelled',
    fix: 'Edit, on the task’s page, can also drop it.',
  },
  input_missing: { title: 'An input is missing', fix: 'Add it to that task, or cancel this one.' },
  approval_required: { title: 'An approval is missing', fix: 'Decide on the task’s page.' },
  reserved: { title: 'A task is reserved', fix: 'Run that command, or cancel the task.' },
};
