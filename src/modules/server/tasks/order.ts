/** What a task waits for by its author's wish: other tasks, and a time. */
import type { JsonObject } from '../../protocol/common.js';
import { REPOSITORY_FIELD } from '../../protocol/routing.js';
import type { TaskOrderBody } from '../../protocol/team.js';
import { stateOf } from '../../protocol/task-state.js';
import { utcTime } from '../clock.js';
import { conflict, unprocessable } from '../http/api-error.js';
import type { StoredTask } from '../store/records.js';
import type { Select } from '../store/table.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { taskKey } from './lifecycle.js';

type Link = { taskId: string; predecessorId: string };

export function linksFrom(uow: UnitOfWork, ids: readonly string[]): Promise<Link[]> {
  return uow.sql.selectFrom('predecessors').selectAll().where('taskId', 'in', ids).execute();
}

export function predecessorsOf(uow: UnitOfWork, { id }: StoredTask): Promise<StoredTask[]> {
  const ids = uow.sql.selectFrom('predecessors').select('predecessorId').where('taskId', '=', id);
  return uow.tasks.all({}, { narrow: (tasks) => tasks.where('id', 'in', ids), oldestFirst: true });
}

export function openSuccessorsOf(uow: UnitOfWork, { id }: StoredTask): Promise<StoredTask[]> {
  const ids = uow.sql.selectFrom('predecessors').select('taskId').where('predecessorId', '=', id);
  const narrow = (tasks: Select<'tasks'>): Select<'tasks'> =>
    tasks.where('id', 'in', ids).where('queueRank', 'is not', null);
  return uow.tasks.all({}, { narrow, oldestFirst: true });
}

export function checkedStart(startDate: string | null | undefined): string | null {
  if (startDate && !utcTime(startDate))
    throw unprocessable(
      'validation_error',
      'startDate must be a date or a time such as 2027-01-31T09:00:00Z.',
    );
  return startDate ?? null;
}

/** `publicId` is that of the task that is to wait for them. */
export async function findPredecessors(
  uow: UnitOfWork,
  references: readonly string[],
  publicId?: string,
): Promise<StoredTask[]> {
  const found = new Map<string, StoredTask>();
  for (const reference of references) {
    if (reference === publicId) throw unprocessable('task_cycle', `${publicId} cannot wait for itself.`);
    const task = await uow.tasks.find(taskKey(reference));
    if (!task) throw unprocessable('unknown_task', `There is no task ${reference} to wait for.`);
    found.set(task.id, task);
  }
  return [...found.values()];
}

/** A predecessor's work lands on its own base, so a task in the same repository starts there unless it names another. */
export function withInheritedBase(fields: JsonObject, predecessors: readonly StoredTask[]): JsonObject {
  if (fields.baseBranch) return fields;
  const near = predecessors.filter(
    ({ customFields }) => customFields[REPOSITORY_FIELD] === fields[REPOSITORY_FIELD],
  );
  const [baseBranch, ...others] = new Set(near.map(({ customFields }) => customFields.baseBranch));
  if (others.length > 0)
    throw unprocessable(
      'bases_differ',
      'The tasks to wait for have different bases. Choose one with --base.',
    );
  return baseBranch ? { ...fields, baseBranch } : fields;
}

export async function linkTo(
  uow: UnitOfWork,
  { id }: StoredTask,
  predecessors: readonly StoredTask[],
): Promise<void> {
  const links = predecessors.map((predecessor) => ({ taskId: id, predecessorId: predecessor.id }));
  if (links.length > 0) await uow.sql.insertInto('predecessors').values(links).execute();
}

async function refuseCycle(uow: UnitOfWork, task: StoredTask, predecessor: StoredTask): Promise<void> {
  const seen = new Set([predecessor.id]);
  for (const id of seen) for (const { predecessorId } of await linksFrom(uow, [id])) seen.add(predecessorId);
  if (seen.has(task.id)) {
    const message = `${task.publicId} cannot wait for ${predecessor.publicId}: that would make a cycle.`;
    throw unprocessable('task_cycle', message);
  }
}

/** Answers the change for the locked task. Whoever gives `after` must hold the lock `catalog`. */
export async function reorder(
  uow: UnitOfWork,
  task: StoredTask,
  { after, startDate }: TaskOrderBody,
): Promise<Partial<StoredTask>> {
  if (!after && startDate === undefined) return {};
  if (!['queued', 'blocked'].includes(stateOf(task)))
    throw conflict(
      'task_not_waiting',
      `${task.publicId} is not in the queue: its state is ${stateOf(task)}.`,
    );
  const changes: Partial<StoredTask> = startDate === undefined ? {} : { startDate: checkedStart(startDate) };
  if (after) {
    const [wanted, before] = [await findPredecessors(uow, after), await predecessorsOf(uow, task)];
    const added = wanted.filter(({ id }) => !before.some((known) => known.id === id));
    for (const predecessor of added) await refuseCycle(uow, task, predecessor);
    if (added.length > 0 && task.claimEpoch > 0)
      throw conflict(
        'task_started',
        `${task.publicId} has begun, so its base could not hold another task's work.`,
      );
    await uow.sql.deleteFrom('predecessors').where('taskId', '=', task.id).execute();
    await linkTo(uow, task, wanted);
    changes.customFields = withInheritedBase(task.customFields, added);
  }
  return changes;
}
