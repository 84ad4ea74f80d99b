import { Body, Param } from '@nestjs/common';
import type { Claim, ClaimBody, ReleaseClaimBody } from '../../protocol/claims.js';
import { Optional, Text, Uuid } from '../../validation/fields.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController, PostVerb } from '../http/api-controller.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { ClaimsService } from './claims.service.js';
import { LeaseBody } from './lease.js';

class NewClaim extends LeaseBody implements ClaimBody {
  @Uuid() sessionId!: string;
  @Optional() @Text(500) intent?: string;
}

class Release implements ReleaseClaimBody {
  @Optional() @Text(200) reason?: string;
}

@ApiController('api/v1')
export class ClaimsController {
  constructor(private readonly claims: ClaimsService) {}

  /** Claim a task. */
  @PostVerb('tasks/:ref', 'claim')
  @Needs('tasks.claim')
  claim(@Uow() uow: UnitOfWork, @Param('ref') ref: string, @Body() body: NewClaim): Promise<Claim> {
    return this.claims.claim(uow, ref, body);
  }

  /** Renew a claim's lease. */
  @PostVerb('claims/:id', 'heartbeat')
  @Needs('tasks.claim')
  heartbeat(@Uow() uow: UnitOfWork, @Param('id') id: string, @Body() body: LeaseBody): Promise<Claim> {
    return this.claims.heartbeat(uow, id, body);
  }

  /** Release a claim. */
  @PostVerb('claims/:id', 'release')
  @Needs('tasks.claim', 'claims.manage')
  release(@Uow() uow: UnitOfWork, @Param('id') id: string, @Body() body: Release): Promise<Claim> {
    return this.claims.release(uow, id, body);
  }
}
