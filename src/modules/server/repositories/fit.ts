import { RemoteAddress } from '../../mirror/remote-address.js';
import {
  findRepository,
  MODEL_FIELD,
  modelFault,
  type NamedRepository,
  repositoryAskedFor,
  type RunnerOffer,
} from '../../protocol/routing.js';
import { INTERNAL, type StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

/** The repository that a task is tied to. */
export type TaskRepository = Pick<NamedRepository, 'name' | 'address'>;

/** Such as `acme/api`. The host is left out: one forge often has several names, and both SSH and HTTPS. */
export function pathOf(address: string | null): string | null {
  return address && !/^(repo|file):/i.test(address) ? new RemoteAddress(address).path.toLowerCase() : null;
}

/** Whether two repositories that have one name are known to be different ones. */
export function differ(one: TaskRepository, other: TaskRepository): boolean {
  const paths = [pathOf(one.address), pathOf(other.address)];
  return !paths.includes(null) && paths[0] !== paths[1];
}

/** The one that a `commit` artifact, or the input of a merge, means by `address`. */
export function repositoryAt(
  repositories: readonly NamedRepository[],
  address: unknown,
): NamedRepository | undefined {
  if (typeof address !== 'string') return undefined;
  const identity = (text: string): string => (pathOf(text) ? new RemoteAddress(text).identity : text);
  return repositories.find((known) => known.address && identity(known.address) === identity(address));
}

/** The repository in which this runner would do the task. */
export function repositoryFor(task: StoredTask, offer: RunnerOffer): NamedRepository | undefined {
  const { repositories, repositoryField } = offer;
  const tied = task[INTERNAL].repository;
  const chosen =
    repositoryField === null
      ? repositories[0]
      : findRepository(repositories, repositoryAskedFor(task.customFields, repositoryField));
  return chosen && (!tied || (findRepository([chosen], tied.name) && !differ(chosen, tied)))
    ? chosen
    : undefined;
}

export function namesOf(repositories: readonly TaskRepository[]): string {
  return [...new Set(repositories.map(({ name }) => name))].join(', ');
}

function misfit(task: StoredTask, offer: RunnerOffer): string | null {
  const { publicId, customFields } = task;
  const tied = task[INTERNAL].repository;
  if (!repositoryFor(task, offer)) {
    const { repositories } = offer;
    if (tied)
      return `${publicId} is for the repository ${tied.name}${pathOf(tied.address) ? ` (${tied.address})` : ''}, and the runner has ${namesOf(repositories) || 'none'}. Start a runner that has it.`;
    if (repositories.length > 0)
      return `${publicId} names none of the runner's repositories (${namesOf(repositories)}). Choose one with "cpa task retry ${publicId} --repo NAME".`;
  }
  return customFields[MODEL_FIELD] == null ? null : modelFault(customFields[MODEL_FIELD], offer.models);
}

/** What a runner with this offer lacks for the task, or null. A skill needs no copy, and `exec` brings its own. */
export async function lackFor(uow: UnitOfWork, task: StoredTask, offer: RunnerOffer): Promise<string | null> {
  const lack = task[INTERNAL].reservedFor ? null : misfit(task, offer);
  return lack && !(await uow.taskTypes.get(task.typeId)).execution ? lack : null;
}
