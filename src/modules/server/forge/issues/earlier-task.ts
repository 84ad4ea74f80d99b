import { isDeepStrictEqual } from 'node:util';
import { conflict } from '../../http/api-error.js';
import type { StoredTask } from '../../store/records.js';
import type { UnitOfWork } from '../../store/unit-of-work.js';
import type { NewOrderedTask } from '../../tasks/order-bodies.js';
import { findPredecessors, predecessorsOf } from '../../tasks/order.js';
import { REPOSITORY_FIELD } from '../../../protocol/routing.js';

async function hasAll(uow: UnitOfWork, task: StoredTask, chosen: NewOrderedTask): Promise<boolean> {
  const { title, description = '', customFields = {}, after = [], assigneeId } = chosen;
  const agent = assigneeId?.startsWith('agent:') && (await uow.agents.find({ key: assigneeId.slice(6) }));
  const own = (await predecessorsOf(uow, task)).map(({ id }) => id);
  return (
    ['', task.title].includes(title.trim()) &&
    task.description.includes(description) &&
    (!assigneeId || (agent ? agent.principalId : assigneeId) === task.assigneeId) &&
    (['publicId', 'priority', 'startDate'] as const).every(
      (name) => !chosen[name] || chosen[name] === task[name],
    ) &&
    Object.entries(customFields).every(
      ([name, value]) => name === REPOSITORY_FIELD || isDeepStrictEqual(value, task.customFields[name]),
    ) &&
    (await findPredecessors(uow, after)).every(({ id }) => own.includes(id))
  );
}

/** An issue's open task answers a second import, unless that asks for something which would then be lost. */
export async function refuseIfEarlierDiffers(
  uow: UnitOfWork,
  task: StoredTask,
  chosen: NewOrderedTask,
): Promise<void> {
  if (task.createdAt >= uow.now || (await hasAll(uow, task, chosen))) return;
  const { publicId } = task;
  throw conflict(
    'issue_has_task',
    `The issue has the open task ${publicId} already. Change it with "cpa task edit ${publicId}".`,
  );
}
