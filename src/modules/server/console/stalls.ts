import { MODEL_FIELD } from '../../protocol/routing.js';
import { stateOf } from '../../protocol/task-state.js';
import { INTERNAL, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { waitsOf } from '../tasks/claim-refusals.js';
import { explainWait } from '../tasks/waits.js';
import type { TaskWaits } from './views.js';

/** As many as the console names for one reason. */
const OF_A_KIND = 5;
const BATCH = 500;

/** Tasks that have never run, and agree in all that decides who takes them, wait for the same thing. */
function kindOf({ id, claimEpoch, typeId, assigneeId, workspaceId, ...task }: StoredTask): string {
  const { repository, reservedFor } = task[INTERNAL];
  const route = [typeId, assigneeId, workspaceId, repository, reservedFor, task.customFields[MODEL_FIELD]];
  return claimEpoch > 0 ? id : JSON.stringify(route);
}

/** Every reason for which a running or queued task waits. Each takes several queries, so a few tasks stand for their kind. */
export async function listWaits(uow: UnitOfWork): Promise<TaskWaits> {
  const open = await uow.tasks.all(
    {},
    {
      narrow: (tasks) => tasks.where('systemStatusCategory', 'in', ['backlog', 'active']),
      oldestFirst: true,
    },
  );
  const moving = open.filter((task) => ['queued', 'running', 'verifying'].includes(stateOf(task)));
  const counts = new Map<string, number>();
  const items: TaskWaits['items'] = [];
  for (let start = 0; start < moving.length; start += BATCH) {
    const tasks = moving.slice(start, start + BATCH);
    const refusals = await waitsOf(uow, tasks);
    for (const [at, task] of tasks.entries()) {
      const refusal = stateOf(task) === 'queued' ? refusals[at] : undefined;
      const kind = refusal?.code ?? kindOf(task);
      const count = counts.get(kind) ?? 0;
      counts.set(kind, count + 1);
      const wait = count < OF_A_KIND && (refusal ?? (await explainWait(uow, task)));
      if (wait) items.push({ publicId: task.publicId, code: wait.code, message: wait.message });
    }
  }
  return { moving: moving.length, items };
}
