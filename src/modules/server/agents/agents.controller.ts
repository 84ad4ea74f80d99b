import { Body, Get, Param, Post, Query } from '@nestjs/common';
import type { JsonObject, Page } from '../../protocol/common.js';
import type { AppliedAgent, IssuedKey, IssueKeyBody } from '../../protocol/ext.js';
import type { Agent } from '../../protocol/identity.js';
import { Flag, Optional } from '../../validation/fields.js';
import { AnyKey, Needs } from '../access/permissions.guard.js';
import { ApiController, PostVerb } from '../http/api-controller.js';
import { ApiError } from '../http/api-error.js';
import { Paging } from '../http/paging-query.js';
import { NoReplay, Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { AgentsService } from './agents.service.js';

class KeyRequest implements IssueKeyBody {
  @Optional() @Flag() revokeOthers?: boolean;
}

@ApiController('api')
export class AgentsController {
  constructor(private readonly agents: AgentsService) {}

  /** Read the caller's own agent. */
  @Get('v1/agents/me')
  @AnyKey()
  me(@Uow() uow: UnitOfWork): Promise<Agent> {
    const { agentId } = uow.caller;
    if (!agentId) throw new ApiError(404, 'not_found', 'This key is not that of a registered agent.');
    return uow.agents.get(agentId);
  }

  /** Create or revise an agent from its description. */
  @PostVerb('ext/agents', 'apply')
  @Needs('admin')
  apply(@Uow() uow: UnitOfWork, @Body() document: JsonObject): Promise<AppliedAgent> {
    return this.agents.apply(uow, document);
  }

  /** List agents, newest first. */
  @Get('ext/agents')
  @Needs('tasks.read')
  list(@Uow() uow: UnitOfWork, @Query() page: Paging): Promise<Page<Agent>> {
    return uow.agents.page({}, page);
  }

  /** Read an agent. */
  @Get('ext/agents/:key')
  @Needs('tasks.read')
  get(@Uow() uow: UnitOfWork, @Param('key') key: string): Promise<Agent> {
    return uow.agents.get({ key });
  }

  /** Retire an agent; its runs in flight may finish. */
  @PostVerb('ext/agents/:key', 'retire')
  @Needs('admin')
  retire(@Uow() uow: UnitOfWork, @Param('key') key: string): Promise<Agent> {
    return this.agents.retire(uow, key);
  }

  /** Issue a key to an agent. */
  @Post('ext/agents/:key/keys')
  @Needs('admin')
  @NoReplay()
  issueKey(@Uow() uow: UnitOfWork, @Param('key') key: string, @Body() body: KeyRequest): Promise<IssuedKey> {
    return this.agents.issueKey(uow, key, body);
  }
}
