import { Body, Get, HttpStatus, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { ClaimedInvocation, Invocation } from '../../protocol/skills.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController, PostVerb } from '../http/api-controller.js';
import { Uow } from '../http/transaction.interceptor.js';
import { Cancellation } from '../runs/run-bodies.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { CallFailure, Completion, Heartbeat, Offer, SkillCall } from './invocation-bodies.js';
import { InvocationLeases } from './invocation-leases.js';
import { Invoker } from './invoker.js';

@ApiController('api/v1')
export class InvocationsController {
  constructor(
    private readonly invoker: Invoker,
    private readonly leases: InvocationLeases,
  ) {}

  /** Queue a call; 200 for a repeated idempotencyKey. */
  @PostVerb('skills/:ref', 'invoke', HttpStatus.CREATED)
  @Needs('skills.invoke')
  async invoke(
    @Uow() uow: UnitOfWork,
    @Param('ref') ref: string,
    @Body() body: SkillCall,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Invocation> {
    const { invocation, isNew } = await this.invoker.invoke(uow, ref, body);
    reply.status(isNew ? 201 : 200);
    return invocation;
  }

  /** Take the oldest call that the caller can make; 204 if there is none. */
  @PostVerb('skill-invocations', 'claim')
  @Needs('skills.execute')
  async claim(
    @Uow() uow: UnitOfWork,
    @Body() offer: Offer,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<ClaimedInvocation | undefined> {
    const claimed = await this.leases.claim(uow, offer);
    reply.status(claimed ? 200 : 204);
    return claimed;
  }

  /** Read a call. */
  @Get('skill-invocations/:id')
  @Needs('skills.invoke', 'skills.execute')
  get(@Uow() uow: UnitOfWork, @Param('id') id: string): Promise<Invocation> {
    return uow.invocations.get(id);
  }

  /** Renew a call's lease. */
  @PostVerb('skill-invocations/:id', 'heartbeat')
  @Needs('skills.execute')
  heartbeat(@Uow() uow: UnitOfWork, @Param('id') id: string, @Body() body: Heartbeat): Promise<Invocation> {
    return this.leases.heartbeat(uow, id, body);
  }

  /** Hand in a call's output. */
  @PostVerb('skill-invocations/:id', 'complete')
  @Needs('skills.execute')
  complete(@Uow() uow: UnitOfWork, @Param('id') id: string, @Body() body: Completion): Promise<Invocation> {
    return this.leases.complete(uow, id, body);
  }

  /** Report a failed attempt. */
  @PostVerb('skill-invocations/:id', 'fail')
  @Needs('skills.execute')
  fail(@Uow() uow: UnitOfWork, @Param('id') id: string, @Body() body: CallFailure): Promise<Invocation> {
    return this.leases.fail(uow, id, body);
  }

  /** Cancel a call that has not ended. */
  @PostVerb('skill-invocations/:id', 'cancel')
  @Needs('skills.invoke')
  cancel(
    @Uow() uow: UnitOfWork,
    @Param('id') id: string,
    @Body() { reason }: Cancellation,
  ): Promise<Invocation> {
    return this.leases.cancel(uow, id, reason);
  }
}
