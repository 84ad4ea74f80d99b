import type { Run } from '../../protocol/runs.js';
import { deliveriesIn, type Delivery, isDirective, isForAgent } from '../../protocol/steering.js';
import type { StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { openMessages } from './control-messages.js';

export async function deliveriesOf(uow: UnitOfWork, taskId: string): Promise<Map<string, Delivery>> {
  return deliveriesIn(await uow.checkpoints.all({ taskId }, { oldestFirst: true }));
}

/** Whether a person has said something during the run that its agent was not given. A skill has no agent. */
export async function hasUnreadMessages(uow: UnitOfWork, task: StoredTask, run: Run): Promise<boolean> {
  const comments = await uow.comments.all({ taskId: task.id });
  const said = [
    ...comments.filter((comment) => comment.createdAt > run.startedAt && isForAgent(comment, run)),
    ...(await openMessages(uow, run)).filter(isDirective),
  ];
  if (said.length === 0 || (await uow.taskTypes.get(task.typeId)).execution) return false;
  const deliveries = await deliveriesOf(uow, task.id);
  return said.some(({ id }) => !deliveries.has(id));
}
