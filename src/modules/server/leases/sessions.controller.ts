import { Body, Get, Param, Post, Put, Query } from '@nestjs/common';
import type { JsonObject, Page } from '../../protocol/common.js';
import type { RunnerReport } from '../../protocol/ext.js';
import type { Harness, OpenSessionBody, Session } from '../../protocol/sessions.js';
import { List, Name, Nested, Optional, Pattern, PlainObject, Text, Uuid } from '../../validation/fields.js';
import { AnyKey, Needs } from '../access/permissions.guard.js';
import { ApiController, PostVerb } from '../http/api-controller.js';
import { Paging } from '../http/paging-query.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { LeaseBody } from './lease.js';
import { SessionsService } from './sessions.service.js';

class HarnessDto implements Harness {
  @Pattern(/^[a-z0-9][a-z0-9._-]{0,99}$/, 'a lower-case name of up to 100 characters') type!: string;
  @Optional() @Text(100) version?: string;
  @Optional() @Text(20) protocolVersion?: string;
  @Optional() @List(Text(100), 100) capabilities?: string[];
  @Optional() @Text(255) hostname?: string;
  @Optional() @PlainObject() environment?: JsonObject;
}

class NewSession extends LeaseBody implements OpenSessionBody {
  @Name(200) clientName!: string;
  @Optional() @Text(100) clientVersion?: string;
  @Optional() @PlainObject() metadata?: JsonObject;
  @Optional() @Uuid() onBehalfOf?: string;
  @Optional() @Nested(HarnessDto) harness?: HarnessDto;
}

@ApiController('api')
export class SessionsController {
  constructor(private readonly sessions: SessionsService) {}

  /** Open a session. */
  @Post('v1/sessions')
  @Needs('sessions.open')
  open(@Uow() uow: UnitOfWork, @Body() body: NewSession): Promise<Session> {
    return this.sessions.open(uow, body);
  }

  /** Renew a session's lease. */
  @PostVerb('v1/sessions/:id', 'heartbeat')
  @AnyKey()
  heartbeat(@Uow() uow: UnitOfWork, @Param('id') id: string, @Body() body: LeaseBody): Promise<Session> {
    return this.sessions.heartbeat(uow, id, body);
  }

  /** Close a session and release its claims. */
  @PostVerb('v1/sessions/:id', 'close')
  @AnyKey()
  close(@Uow() uow: UnitOfWork, @Param('id') id: string): Promise<Session> {
    return this.sessions.close(uow, id);
  }

  /** Report a runner's status. */
  @Put('ext/runners/:sessionId')
  @AnyKey()
  report(
    @Uow() uow: UnitOfWork,
    @Param('sessionId') sessionId: string,
    @Body() status: JsonObject,
  ): Promise<RunnerReport> {
    return this.sessions.report(uow, sessionId, status);
  }

  /** List the last report of each live runner. */
  @Get('ext/runners')
  @Needs('claims.manage')
  reports(@Uow() uow: UnitOfWork, @Query() page: Paging): Promise<Page<RunnerReport>> {
    return uow.runnerReports.page({}, page);
  }
}
