import { SUBMISSION } from '../../protocol/steering.js';
import type { StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

/** Whether a person has submitted the task after `lastStart`, and nobody has said anything to its agent since. */
async function isSubmitted(uow: UnitOfWork, taskId: string, lastStart = ''): Promise<boolean> {
  const submission = await uow.artifacts.newest({ taskId, type: SUBMISSION });
  if (!submission || submission.runId || submission.createdAt <= lastStart) return false;
  const comments = await uow.comments.all({ taskId });
  return !comments.some(
    ({ author, updatedAt }) => author.kind === 'human' && updatedAt > submission.createdAt,
  );
}

/** Whether the task's next run has an agent's turn. A skill, an owed push and a submitted branch have none. */
export async function needsAgent(uow: UnitOfWork, { id, typeId }: StoredTask): Promise<boolean> {
  if ((await uow.taskTypes.get(typeId)).execution) return false;
  const run = await uow.runs.newest({ taskId: id });
  return !run?.output?.pushOwed && !(await isSubmitted(uow, id, run?.startedAt));
}
