import { UUID } from '../../protocol/ids.js';
import type { Lifecycle } from '../../protocol/task-types.js';
import type { StatusCategory, TransitionTarget } from '../../protocol/tasks.js';
import { unprocessable } from '../http/api-error.js';
import type { StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

const STATUSES = {
  backlog: {
    displayName: 'Backlog',
    category: 'backlog',
    to: ['todo', 'in_progress', 'blocked', 'cancelled'],
  },
  todo: {
    displayName: 'To do',
    category: 'active',
    to: ['backlog', 'in_progress', 'blocked', 'done', 'cancelled'],
  },
  in_progress: {
    displayName: 'In progress',
    category: 'active',
    to: ['todo', 'blocked', 'done', 'cancelled'],
  },
  blocked: { displayName: 'Blocked', category: 'blocked', to: ['backlog', 'todo', 'cancelled'] },
  done: { displayName: 'Done', category: 'terminal_success', to: [] },
  cancelled: { displayName: 'Cancelled', category: 'terminal_cancelled', to: ['todo'] },
} satisfies Record<string, { displayName: string; category: StatusCategory; to: string[] }>;

export type Status = keyof typeof STATUSES;

/** Every task type has this one. */
export const LIFECYCLE: Lifecycle = {
  initialStatus: 'todo',
  claimStatus: 'in_progress',
  releaseStatus: 'todo',
  completionStatus: 'done',
  statuses: Object.entries(STATUSES).map(([key, { displayName, category }]) => ({
    key,
    displayName,
    category,
  })),
  transitions: Object.entries(STATUSES).map(([from, { to }]) => ({ from, to })),
};

export function inStatus(status: Status): Pick<StoredTask, 'status' | 'systemStatusCategory'> {
  return { status, systemStatusCategory: STATUSES[status].category };
}

/** A status that a caller may ask for. `done` is reached only by passing the task's checks. */
export function askedStatus(status: string): Status {
  if (Object.hasOwn(STATUSES, status) && status !== 'done') return status as Status;
  const choices = Object.keys(STATUSES).filter((key) => key !== 'done');
  throw unprocessable('invalid_status', `status must be one of ${choices.join(', ')}.`);
}

export function targetsOf(task: StoredTask): TransitionTarget[] {
  return (STATUSES[task.status as Status].to as Status[]).map((status) => ({
    status,
    displayName: STATUSES[status].displayName,
    systemStatusCategory: STATUSES[status].category,
    route: status === 'done' ? 'complete' : 'update',
  }));
}

export function checkTransition(task: StoredTask, to: Status): void {
  if (targetsOf(task).some(({ status }) => status === to)) return;
  throw unprocessable('invalid_transition', `${task.publicId} cannot go from ${task.status} to ${to}.`);
}

/** What finds the task that `reference`, an id or a public id, names. */
export function taskKey(reference: string): string | { publicId: string } {
  return UUID.test(reference) ? reference : { publicId: reference };
}

/** Stores the next version of a locked task. */
export function revise(uow: UnitOfWork, task: StoredTask, changes: Partial<StoredTask>): Promise<StoredTask> {
  return uow.tasks.update(task, { ...changes, version: task.version + 1, updatedAt: uow.now });
}

export async function complete(
  uow: UnitOfWork,
  task: StoredTask,
  changes: Partial<StoredTask> = {},
): Promise<StoredTask> {
  uow.emitFor(task, 'task.completed', task);
  return revise(uow, task, { ...changes, ...inStatus('done'), completedAt: uow.now });
}
