import type { ControlPlaneClient } from '../../control-plane/control-plane-client.js';
import { ifNotFound } from '../../control-plane/errors.js';
import { stateOf } from '../../protocol/task-state.js';
import type { Task } from '../../protocol/tasks.js';
import type { TaskStanding } from '../../protocol/team.js';

/** Null from a server that is not the built-in one. */
export function readStanding(client: ControlPlaneClient, { id }: Task): Promise<TaskStanding | null> {
  return client.ext<TaskStanding>('GET', `/tasks/${id}/standing`).catch(ifNotFound);
}

/** Rows for `task show`. Any server gives the start date, which runners wait for. */
export function standingFacts(task: Task, standing: TaskStanding | null): string[][] {
  if (!standing) {
    const isHeld = stateOf(task) === 'queued' && Date.parse(task.startDate ?? '') > Date.now();
    return [['Waits', isHeld ? `${task.publicId} starts at ${task.startDate}.` : '']];
  }
  return [
    ['Waits', standing.wait?.message ?? ''],
    ['After', standing.after.map(({ publicId, state }) => `${publicId} (${state})`).join(', ')],
    ['Added by', standing.addedBy],
    ['Decisions', standing.decisions.map(({ status, by }) => `${status} by ${by}`).join(', ')],
  ];
}
