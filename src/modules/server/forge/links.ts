import { createHash } from 'node:crypto';
import type { PullRequest } from '../../adapter/api/forge.js';
import { SERVICE } from '../access/principals.js';
import type { Database } from '../store/database.js';
import type { StoredTask, StoredVerification } from '../store/records.js';
import type { Origin, UnitOfWork } from '../store/unit-of-work.js';
import { isFinished, isUnderVerification } from '../tasks/task-state.js';
import { pick } from '../http/json.js';
import type { ForgeLink, LinkedPullRequest } from './records.js';

/** Of the changes that a look at the forge makes, which therefore call for no further look. */
export const FROM_FORGE: Origin = { caller: SERVICE, requestId: 'forge' };

export const digestOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 32);

export const numbered = (repository: string, number: number): string => `${repository}#${number}`;

export const linked = (pullRequest: PullRequest): LinkedPullRequest =>
  pick(pullRequest, 'number', 'url', 'state', 'head', 'base', 'draft');

export function newLink({ id }: StoredTask, repository: string): ForgeLink {
  return {
    id,
    repository,
    active: true,
    issue: null,
    handIn: null,
    describedRunId: null,
    pullRequest: null,
    ci: null,
    conflicts: false,
    purged: null,
    seen: [],
    unread: null,
    rounds: null,
    ignored: null,
    mergeWait: null,
    problem: null,
    mergedTip: null,
  };
}

export const isActive = (task: StoredTask, link: ForgeLink): boolean =>
  !isFinished(task) || link.pullRequest?.state === 'open';

/** Whether the pull request stays closed until its branch is rid of purged commits. Its task goes on. */
export const awaitsRewrite = ({ purged, pullRequest }: ForgeLink): boolean =>
  purged !== null && pullRequest?.state === 'closed';

/** Whether no pull request tells of the newest work yet. */
export const isUndescribed = ({ handIn, describedRunId }: ForgeLink): boolean =>
  handIn !== null && handIn.runId !== describedRunId;

export async function changeLink(
  database: Database,
  taskId: string,
  changes: Partial<ForgeLink>,
): Promise<ForgeLink> {
  return database.transact(async (uow) => {
    await uow.tasks.lock(taskId);
    return uow.forgeLinks.update(await uow.forgeLinks.get(taskId), changes);
  });
}

export async function openAttempt(
  uow: UnitOfWork,
  task: StoredTask,
): Promise<StoredVerification | undefined> {
  return task.verification && isUnderVerification(task)
    ? uow.verifications.get(task.verification.id)
    : undefined;
}

/** An approved attempt waits for the forge where it would otherwise wait for a skill's call. */
export const awaitsForgeMerge = (attempt: StoredVerification | undefined): attempt is StoredVerification =>
  attempt?.status === 'waiting_external' && attempt.skillInvocationId === null;
