import { savedWorkOf } from '../../protocol/hands-on.js';
import type { Run } from '../../protocol/runs.js';
import { INTERNAL } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import type { CommitRecord } from './handed-in.js';

const CHECKPOINTS_READ = 200;

/** The commit that a run saved when it did not finish. */
export async function savedCommit(uow: UnitOfWork, run: Run): Promise<CommitRecord | null> {
  const checkpoints = await uow.checkpoints.all({ runId: run.id }, { limit: CHECKPOINTS_READ });
  const saved = savedWorkOf(run, checkpoints.reverse());
  if (!saved) return null;
  const task = await uow.tasks.get(run.taskId);
  const repository = task[INTERNAL].repository?.address ?? undefined;
  const metadata = { ...saved, repository, targetBranch: task.customFields.baseBranch, wip: true };
  return { type: 'commit', taskId: task.id, runId: run.id, createdByPrincipalId: run.principalId, metadata };
}

/** Saved work has no artifact, and goes by the id of its run. */
export async function commitRecord(uow: UnitOfWork, id: string): Promise<CommitRecord> {
  const run = await uow.runs.find(id);
  return (run && (await savedCommit(uow, run))) ?? uow.artifacts.get(id);
}
