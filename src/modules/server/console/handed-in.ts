import { isBranchName, isObjectId } from '../../git/ref-names.js';
import { combined, originIn } from '../../publish/merge/task-origin.js';
import type { TaskOrigin } from '../../workspace/task-origins.js';
import { unprocessable } from '../http/api-error.js';
import type { StoredArtifact } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';

/** A `commit` artifact, or the same facts of a commit that has none. */
export type CommitRecord = Pick<
  StoredArtifact,
  'type' | 'metadata' | 'runId' | 'taskId' | 'createdByPrincipalId'
>;

export interface HandedIn {
  commit: string;
  branch: string | undefined;
  target: string | undefined;
  /** The base that its run named. */
  recordedBase: string | null;
  /** As all the task's hand-ins tell it, which is what the merge goes by. */
  origin: TaskOrigin;
}

const asCommit = (value: unknown): string | null =>
  typeof value === 'string' && isObjectId(value) ? value : null;

function asBranch(value: unknown, field: string): string | undefined {
  if (value == null || (typeof value === 'string' && isBranchName(value))) return value ?? undefined;
  throw unprocessable('invalid_commit_artifact', `The artifact's ${field} is not a branch name.`);
}

export function commitIn({ type, metadata }: CommitRecord): string {
  const commit = type === 'commit' && asCommit(metadata.commit);
  if (commit) return commit;
  throw unprocessable('invalid_commit_artifact', 'The artifact does not name a commit by its full id.');
}

export async function readHandedIn(uow: UnitOfWork, record: CommitRecord): Promise<HandedIn> {
  const { type, metadata, runId, taskId } = record;
  const commit = commitIn(record);
  const checkpoints = runId ? await uow.checkpoints.all({ runId }, { oldestFirst: true, limit: 20 }) : [];
  const workspace = checkpoints.find(({ kind }) => kind === 'execution.workspace')?.data;
  const handIns = taskId ? await uow.artifacts.all({ taskId, type }, { limit: 200 }) : [];
  return {
    commit,
    origin: combined([metadata, ...handIns.map((each) => each.metadata)].map(originIn)),
    branch: asBranch(metadata.branch, 'branch'),
    target: asBranch(metadata.targetBranch, 'targetBranch'),
    recordedBase: asCommit(workspace?.baseRevision) ?? asCommit(workspace?.baseCommit),
  };
}
