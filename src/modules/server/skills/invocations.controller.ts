import { Body, Controller, Param, Res } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import type { ClaimedInvocation, Invocation } from '../../protocol/skills.js';
import { demandHolder } from '../access/permissions.js';
import { conflict } from '../http/api-error.js';
import { InUnitOfWork, Route } from '../http/route.js';
import { Cancellation } from '../runs/run-bodies.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { CallFailure, Completion, Heartbeat, Offer, SkillCall } from './invocation-bodies.js';
import { InvocationLeases } from './invocation-leases.js';
import { Invoker } from './invoker.js';
import { skillNamed } from './skill-access.js';

@Controller()
export class InvocationsController {
  constructor(
    private readonly invoker: Invoker,
    private readonly leases: InvocationLeases,
  ) {}

  @Route('POST /api/v1/skills/{ref}:invoke', {
    needs: 'skills.invoke',
    status: 201,
    summary: 'Queue a call; 200 for a repeated idempotencyKey',
  })
  async invoke(
    @InUnitOfWork() work: UnitOfWork,
    @Param('ref') ref: string,
    @Body() body: SkillCall,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<Invocation> {
    const { invocation, isNew } = await this.invoker.invoke(work, await skillNamed(work, ref), body);
    reply.status(isNew ? 201 : 200);
    return invocation;
  }

  @Route('POST /api/v1/skill-invocations:claim', {
    needs: 'skills.execute',
    summary: 'Take the oldest call that the caller can make; 204 if there is none',
  })
  async claim(
    @InUnitOfWork() work: UnitOfWork,
    @Body() offer: Offer,
    @Res({ passthrough: true }) reply: FastifyReply,
  ): Promise<ClaimedInvocation | undefined> {
    const claimed = await this.leases.claim(work, offer);
    reply.status(claimed ? 200 : 204);
    return claimed;
  }

  @Route('GET /api/v1/skill-invocations/{id}', {
    needs: ['skills.invoke', 'skills.execute'],
    summary: 'Read a call',
  })
  get(@InUnitOfWork() work: UnitOfWork, @Param('id') id: string): Promise<Invocation> {
    return work.invocations.get(id);
  }

  @Route('POST /api/v1/skill-invocations/{id}:heartbeat', {
    needs: 'skills.execute',
    summary: "Renew a call's lease",
  })
  heartbeat(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Body() body: Heartbeat,
  ): Promise<Invocation> {
    return this.leases.heartbeat(work, id, body);
  }

  @Route('POST /api/v1/skill-invocations/{id}:complete', {
    needs: 'skills.execute',
    summary: "Hand in a call's output",
  })
  complete(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Body() body: Completion,
  ): Promise<Invocation> {
    return this.leases.complete(work, id, body);
  }

  @Route('POST /api/v1/skill-invocations/{id}:fail', {
    needs: 'skills.execute',
    summary: 'Report a failed attempt',
  })
  fail(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Body() body: CallFailure,
  ): Promise<Invocation> {
    return this.leases.fail(work, id, body);
  }

  @Route('POST /api/v1/skill-invocations/{id}:cancel', {
    needs: 'skills.invoke',
    summary: 'Cancel a call that has not ended',
  })
  async cancel(
    @InUnitOfWork() work: UnitOfWork,
    @Param('id') id: string,
    @Body() { reason }: Cancellation,
  ): Promise<Invocation> {
    const locked = await work.lockWithTask(work.invocations, id);
    const [{ authorityPrincipalId, finishedAt, status }] = locked;
    demandHolder(work.caller, authorityPrincipalId, 'permission_denied');
    if (finishedAt) throw conflict('invocation_terminal', `The call has ended: ${status}.`);
    return this.leases.end(work, locked, 'cancelled', {
      error: { code: 'cancelled', message: reason ?? 'cancelled' },
    });
  }
}
