import { Get, Param } from '@nestjs/common';
import type { TaskPatch } from '../../protocol/hands-on.js';
import type { Run } from '../../protocol/runs.js';
import { Needs } from '../access/permissions.guard.js';
import { conflict } from '../http/api-error.js';
import { ApiController } from '../http/api-controller.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { taskKey } from '../tasks/lifecycle.js';
import { Diffs } from './diffs.js';
import type { CommitRecord } from './handed-in.js';
import { savedCommit } from './saved-work.js';
import { commitIdOf } from './task-view.js';

const RUNS_READ = 50;

/** What a run has handed in or, if it did not finish, saved. */
async function commitOf(uow: UnitOfWork, run: Run): Promise<CommitRecord | null> {
  const commitId = run.status === 'succeeded' && (await commitIdOf(uow, run));
  return commitId ? uow.artifacts.get(commitId) : savedCommit(uow, run);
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
      const record = await commitOf(uow, run);
      if (!record) continue;
      const { patch, ...range } = await this.diffs.patchOf(uow, record);
      const { branch, wip } = record.metadata;
      return { ...range, branch: String(branch), unfinished: wip === true, patch: patch.toString('base64') };
    }
    throw conflict('no_commit', `No run of ${task.publicId} has committed a change yet.`);
  }
}
