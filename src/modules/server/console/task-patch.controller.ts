import { Get, Param } from '@nestjs/common';
import { savedWorkOf, type TaskPatch } from '../../protocol/hands-on.js';
import type { Run } from '../../protocol/runs.js';
import { Needs } from '../access/permissions.guard.js';
import { conflict } from '../http/api-error.js';
import { ApiController } from '../http/api-controller.js';
import { Uow } from '../http/transaction.interceptor.js';
import { INTERNAL, type StoredTask } from '../store/records.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { taskKey } from '../tasks/lifecycle.js';
import { type CommitRecord, Diffs } from './diffs.js';
import { viewRun } from './task-view.js';

const RUNS_READ = 50;

/** What a run has handed in or, if it did not finish, saved. */
async function commitOf(uow: UnitOfWork, task: StoredTask, run: Run): Promise<CommitRecord | null> {
  const { commitId, checkpoints } = await viewRun(uow, run.id);
  if (commitId && run.status === 'succeeded') return uow.artifacts.get(commitId);
  const saved = savedWorkOf(run, checkpoints);
  if (!saved) return null;
  const repository = task[INTERNAL].repository?.address ?? undefined;
  const metadata = { ...saved, repository, targetBranch: task.customFields.baseBranch, wip: true };
  return { type: 'commit', taskId: task.id, runId: run.id, createdByPrincipalId: run.principalId, metadata };
}

@ApiController('api/ext')
export class TaskPatchController {
  constructor(private readonly diffs: Diffs) {}

  /** Read the change of a task's newest commit as a patch. */
  @Get('tasks/:ref/patch')
  @Needs('console.use')
  async patch(@Uow() uow: UnitOfWork, @Param('ref') ref: string): Promise<TaskPatch> {
    const task = await uow.tasks.get(taskKey(ref));
    for (const run of await uow.runs.all({ taskId: task.id }, { limit: RUNS_READ })) {
      const record = await commitOf(uow, task, run);
      if (!record) continue;
      const { patch, ...range } = await this.diffs.patchOf(uow, record);
      const { branch, wip } = record.metadata;
      return { ...range, branch: String(branch), unfinished: wip === true, patch: patch.toString('base64') };
    }
    throw conflict('no_commit', `No run of ${task.publicId} has committed a change yet.`);
  }
}
