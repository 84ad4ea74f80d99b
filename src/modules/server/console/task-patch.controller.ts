import { Get, Param } from '@nestjs/common';
import type { TaskPatch } from '../../protocol/hands-on.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController } from '../http/api-controller.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { taskKey } from '../tasks/lifecycle.js';
import { Diffs } from './diffs.js';
import { newestCommit } from './newest-commit.js';

@ApiController('api/ext')
export class TaskPatchController {
  constructor(private readonly diffs: Diffs) {}

  /** Read the change of a task's newest commit as a patch. */
  @Get('tasks/:ref/patch')
  @Needs('console.use')
  async patch(@Uow() uow: UnitOfWork, @Param('ref') ref: string): Promise<TaskPatch> {
    const record = await newestCommit(uow, await uow.tasks.get(taskKey(ref)));
    const { patch, ...range } = await this.diffs.patchOf(uow, record);
    const { branch, wip } = record.metadata;
    return { ...range, branch: String(branch), unfinished: wip === true, patch: patch.toString('base64') };
  }
}
