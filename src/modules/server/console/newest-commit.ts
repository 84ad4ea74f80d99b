import { conflict } from '../http/api-error.js';
import type { StoredTask } from '../store/records.js';
import type { UnitOfWork } from '../store/unit-of-work.js';
import type { CommitRecord } from './handed-in.js';
import { savedCommit } from './saved-work.js';
import { commitIdOf } from './task-view.js';

const RUNS_READ = 50;

/** The last commit that one of the task's runs handed in or, if it did not finish, saved. */
export async function newestCommit(uow: UnitOfWork, task: StoredTask): Promise<CommitRecord> {
  for (const run of await uow.runs.all({ taskId: task.id }, { limit: RUNS_READ })) {
    const commitId = run.status === 'succeeded' && (await commitIdOf(uow, run));
    const record = await (commitId ? uow.artifacts.get(commitId) : savedCommit(uow, run));
    if (record) return record;
  }
  throw conflict('no_commit', `No run of ${task.publicId} has committed a change yet.`);
}
