import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import type { FastifyRequest } from 'fastify';
import { isBranchName } from '../../git/ref-names.js';
import { ForgeBranches } from '../../mirror/forge-branches.js';
import { changedFields } from '../../protocol/hands-on.js';
import { TASK_BRANCHES } from '../../protocol/ids.js';
import { REPOSITORY_FIELD } from '../../protocol/routing.js';
import { isData } from '../../validation/problems.js';
import { may } from '../access/permissions.js';
import { unprocessable } from '../http/api-error.js';
import { withoutUndefined } from '../http/json.js';
import { RepositoryDirectory } from '../repositories/repository-directory.js';
import { Database } from '../store/database.js';
import { taskKey } from '../tasks/lifecycle.js';
import { KnownRepositories } from './known-repositories.js';

const ADDS_TASK = /^\/api\/(v1|ext)\/tasks$/;
const EDITS_TASK = /^\/api\/ext\/tasks\/.*:edit$/;

/**
 * Refuses a new, scheduled or edited task whose base its repository does not have. It is a guard because it asks the forge, which no
 * transaction may wait for. What it cannot tell, the runner finds out.
 */
@Injectable()
export class BaseGuard implements CanActivate {
  constructor(
    private readonly database: Database,
    private readonly directory: RepositoryDirectory,
    private readonly repositories: KnownRepositories,
    private readonly branches: ForgeBranches,
  ) {}

  async canActivate(context: ExecutionContext): Promise<boolean> {
    const request = context.switchToHttp().getRequest<FastifyRequest>();
    const { method, caller } = request;
    const task = method === 'POST' && caller && may(caller, 'tasks.write') && (await this.taskIn(request));
    if (isData(task) && isData(task.customFields)) await this.check(task, task.customFields);
    return true;
  }

  /** The task as the request would have it. */
  private async taskIn({ routeOptions: { url = '' }, params, body }: FastifyRequest): Promise<unknown> {
    if (!isData(body)) return null;
    if (ADDS_TASK.test(url)) return body;
    if (url === '/api/ext/schedules') return body.task;
    const { fields, assigneeId } = body;
    if (!EDITS_TASK.test(url) || !isData(fields) || !(fields.baseBranch ?? fields[REPOSITORY_FIELD]))
      return null;
    const task = await this.database.view().tasks.find(taskKey((params as { ref: string }).ref));
    return (
      task && {
        ...task,
        ...withoutUndefined({ assigneeId }),
        customFields: changedFields(task.customFields, fields),
      }
    );
  }

  private async check(body: Record<string, unknown>, fields: Record<string, unknown>): Promise<void> {
    const { baseBranch: base } = fields;
    // Another task's branch may be still to come.
    if (typeof base !== 'string' || !isBranchName(base) || base.startsWith(TASK_BRANCHES)) return;
    const uow = this.database.view();
    const assignee = typeof body.assigneeId === 'string' ? body.assigneeId : null;
    const agent = assignee?.startsWith('agent:') && (await uow.agents.find({ key: assignee.slice(6) }));
    const assigneeId = agent ? agent.principalId : assignee;
    const choices = await this.directory.choices(
      uow,
      assigneeId,
      typeof body.typeKey === 'string' ? body.typeKey : 'task',
    );
    const given = [...choices.fields, REPOSITORY_FIELD].map((field) => fields[field]).find(Boolean);
    const name = given ?? (choices.usual.length === 1 && choices.usual[0]?.name);
    const repository = typeof name === 'string' && (await this.repositories.called(uow, name, assigneeId));
    const found = repository && (await this.branches.list(repository.source, base));
    if (found && !found.includes(base))
      throw unprocessable('base_not_found', `${name} has no branch ${base}. Push it, or name another base.`);
  }
}
