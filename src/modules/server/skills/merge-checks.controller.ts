import { Body, Param } from '@nestjs/common';
import type { Invocation } from '../../protocol/skills.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController, PostVerb } from '../http/api-controller.js';
import { conflict } from '../http/api-error.js';
import { Uow } from '../http/transaction.interceptor.js';
import { INTERNAL } from '../store/records.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { ChecksProgress } from './invocation-bodies.js';

@ApiController('api/ext')
export class MergeChecksController {
  /** Say whether a merge's checks are running. Its task can be cancelled while they are. */
  @PostVerb('skill-invocations/:id', 'checks')
  @Needs('skills.execute')
  async checks(
    @Uow() uow: UnitOfWork,
    @Param('id') id: string,
    @Body() { fencingToken, running }: ChecksProgress,
  ): Promise<Invocation> {
    const [call] = await uow.lockWithTask(uow.invocations, id);
    const isHeld =
      call.status === 'running' &&
      call.fencingToken === fencingToken &&
      call.executorPrincipalId === uow.caller.id;
    if (!isHeld)
      throw conflict('stale_invocation_lease', 'That lease no longer holds the merge. Push nothing.');
    return uow.invocations.update(call, { [INTERNAL]: { ...call[INTERNAL], isChecking: running } });
  }
}
