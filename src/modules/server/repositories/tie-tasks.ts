import { type NamedRepository, REPOSITORY_FIELD, type RunnerOffer } from '../../protocol/routing.js';
import { INTERNAL, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import { repositoryAt, repositoryFor } from './fit.js';

function tiedTo(task: StoredTask, { name, address }: NamedRepository): Partial<StoredTask> {
  return {
    customFields: { [REPOSITORY_FIELD]: name, ...task.customFields },
    [INTERNAL]: { ...task[INTERNAL], repository: { name, address } },
  };
}

/** The change that keeps a claimed task in the repository where its work begins. */
export async function tieOnClaim(
  uow: UnitOfWork,
  task: StoredTask,
  offer: RunnerOffer | null,
): Promise<Partial<StoredTask>> {
  const { repository, reservedFor } = task[INTERNAL];
  const found = !repository?.address && !reservedFor && offer && repositoryFor(task, offer);
  return found && !(await uow.taskTypes.get(task.typeId)).execution ? tiedTo(task, found) : {};
}

/** Tasks of an earlier release name no repository. Those that have handed in a commit are tied to its repository. */
export async function tieEarlierTasks(
  uow: UnitOfWork,
  repositories: readonly NamedRepository[],
): Promise<void> {
  if (repositories.length === 0) return;
  const withCommit = uow.sql.selectFrom('artifacts').select('taskId').where('type', '=', 'commit');
  const untied = await uow.tasks.all(
    {},
    {
      narrow: (tasks) =>
        tasks
          .where('systemStatusCategory', 'in', ['backlog', 'active', 'blocked', 'terminal_cancelled'])
          .where('repository', 'is', null)
          .where('reservedFor', 'is', null)
          .where('id', 'in', withCommit),
    },
  );
  for (const { id } of untied) {
    const commit = await uow.artifacts.newest({ taskId: id, type: 'commit' });
    const found = repositoryAt(repositories, commit?.metadata.repository);
    const task = found && (await uow.tasks.lock(id));
    // It is no edit, so the version stays: a runner would take a new one for a person's retry.
    if (task && !task[INTERNAL].repository) await uow.tasks.update(task, tiedTo(task, found));
  }
}
