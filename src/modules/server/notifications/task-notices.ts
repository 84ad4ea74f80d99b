import { stateOf } from '../../protocol/task-state.js';
import { pick } from '../http/json.js';
import type { StoredTask } from '../store/records.js';
import type { NewEvent, UnitOfWork } from '../store/unit-of-work.js';
import { openSuccessorsOf } from '../tasks/order.js';
import { explainWait } from '../tasks/waits.js';
import type { Notice } from './notice.js';

export const about = (task: StoredTask): Notice['task'] => pick(task, 'id', 'publicId', 'title');

function movesTask({ type, payload }: NewEvent): boolean {
  if (type === 'task.updated') return [payload.fields].flat().includes('status');
  return ['task.completed', 'task.verification_failed', 'approval.requested'].includes(type);
}

async function noticeOf(uow: UnitOfWork, task: StoredTask): Promise<Omit<Notice, 'task'> | undefined> {
  const { id, publicId } = task;
  const state = stateOf(task);
  if (state === 'done') return { event: 'task.done', summary: `${publicId} is done.` };
  if (state === 'blocked')
    return { event: 'task.blocked', summary: `${publicId} is blocked, and needs a person.` };
  if (state === 'cancelled') {
    const by = uow.caller.kind === 'human' ? ` by ${uow.caller.displayName}` : '';
    const held = (await openSuccessorsOf(uow, task)).map((successor) => successor.publicId).join(', ');
    return {
      event: 'task.cancelled',
      summary: `${publicId} was cancelled${by}.${held && ` That holds up ${held}.`}`,
    };
  }
  if (!uow.events.some(({ type, payload }) => type === 'approval.requested' && payload.taskId === id))
    return undefined;
  const wait = state === 'review' ? await explainWait(uow, task) : undefined;
  return { event: 'task.review', summary: wait?.message ?? `${publicId} waits for an approval.` };
}

/** What a transaction gives people to be told: one notice for each task, by the state that it ends in. */
export async function noticesIn(uow: UnitOfWork): Promise<Notice[]> {
  const notices = uow.events
    .filter(({ type }) => type === 'schedule.failed')
    .map(({ payload: { name, cause } }): Notice => {
      const summary = `The schedule ${String(name)} could not add its task. ${String(cause)}`;
      return { event: 'schedule.failed', summary, task: null };
    });
  const ids = new Set(uow.events.filter(movesTask).map(({ payload }) => payload.taskId));
  for (const task of await uow.tasks.withIds([...ids].filter((id) => typeof id === 'string'))) {
    const notice = await noticeOf(uow, task);
    if (notice) notices.push({ ...notice, task: about(task) });
  }
  return notices;
}
