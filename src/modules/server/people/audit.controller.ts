import { Get, Query } from '@nestjs/common';
import type { Page } from '../../protocol/common.js';
import type { AuditEntry } from '../../protocol/team.js';
import { Optional, Text } from '../../validation/fields.js';
import { Needs } from '../access/permissions.guard.js';
import { OPERATOR } from '../access/principals.js';
import { ApiController } from '../http/api-controller.js';
import { Paging } from '../http/paging-query.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { taskKey } from '../tasks/lifecycle.js';
import { userNamed } from './people.js';

class AuditFilter extends Paging {
  @Optional() @Text(100, 1) user?: string;
  @Optional() @Text(100, 1) task?: string;
}

/** Someone who was removed and added again has an id for each time. */
async function idsOf(uow: UnitOfWork, user: string): Promise<string[]> {
  if ([OPERATOR.id, OPERATOR.displayName.toLowerCase()].includes(user.toLowerCase())) return [OPERATOR.id];
  const { name } = await userNamed(uow, user);
  return (await uow.users.all({})).filter((each) => each.name === name).map(({ id }) => id);
}

@ApiController('api/ext')
export class AuditController {
  /** List what people did, newest first. */
  @Get('audit')
  @Needs('console.use')
  async list(@Uow() uow: UnitOfWork, @Query() filter: AuditFilter): Promise<Page<AuditEntry>> {
    const taskId = filter.task && (await uow.tasks.get(taskKey(filter.task))).id;
    const actors = filter.user ? await idsOf(uow, filter.user) : null;
    return uow.audit.page({ taskId }, filter, {
      narrow: (entries) => (actors ? entries.where('actorId', 'in', actors) : entries),
    });
  }
}
