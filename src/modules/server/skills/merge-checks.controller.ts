import { Body, Param } from '@nestjs/common';
import type { Invocation } from '../../protocol/skills.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController, PostVerb } from '../http/api-controller.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { ChecksProgress } from './invocation-bodies.js';
import { InvocationLeases } from './invocation-leases.js';

@ApiController('api/ext')
export class MergeChecksController {
  constructor(private readonly leases: InvocationLeases) {}

  /** Say whether a merge's checks are running. Its task can be cancelled while they are. */
  @PostVerb('skill-invocations/:id', 'checks')
  @Needs('skills.execute')
  checks(@Uow() uow: UnitOfWork, @Param('id') id: string, @Body() body: ChecksProgress): Promise<Invocation> {
    return this.leases.noteChecks(uow, id, body);
  }
}
