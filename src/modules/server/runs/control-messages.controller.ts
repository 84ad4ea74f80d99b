import { Body, Get, Param, Post, Query } from '@nestjs/common';
import type { OpenPage } from '../../protocol/common.js';
import type {
  AcknowledgeBody,
  ControlMessage,
  ControlMessageBody,
  ControlMessageResult,
  ControlOperation,
  ControlResolution,
} from '../../protocol/control-messages.js';
import type { Run } from '../../protocol/runs.js';
import { Choice, Int, Name, Optional, Text, Uuid } from '../../validation/fields.js';
import { Needs } from '../access/permissions.guard.js';
import { ApiController, PostVerb } from '../http/api-controller.js';
import { Paging } from '../http/paging-query.js';
import { Uow } from '../http/transaction.interceptor.js';
import { UnitOfWork } from '../store/unit-of-work.js';
import { ControlMessagesService } from './control-messages.service.js';
import { Cancellation } from './run-bodies.js';

class NewMessage implements ControlMessageBody {
  @Choice('queue', 'steer', 'redirect', 'request_cancel', 'force_cancel') operation!: ControlOperation;
  @Name(500) causalPosition!: string;
  @Int() expectedRunVersion!: number;
  @Optional() @Text(10_000) directive?: string;
  @Optional() @Text(500) reason?: string;
}

class Acknowledgement implements AcknowledgeBody {
  @Choice('applied', 'rejected', 'superseded') status!: ControlResolution;
  @Uuid() claimId!: string;
  @Int() fencingToken!: number;
  @Int() expectedRunVersion!: number;
  @Int() expectedMessageVersion!: number;
  @Optional() @Text(500) safeBoundary?: string;
  @Optional() @Text(500) reason?: string;
}

@ApiController('api/v1')
export class ControlMessagesController {
  constructor(private readonly messages: ControlMessagesService) {}

  /** Ask a run to stop. */
  @PostVerb('runs/:id', 'request-cancel')
  @Needs('tasks.write')
  requestCancel(@Uow() uow: UnitOfWork, @Param('id') id: string, @Body() body: Cancellation): Promise<Run> {
    return this.messages.requestCancel(uow, id, body);
  }

  /** List control messages, oldest first. */
  @Get('runs/:id/control-messages')
  @Needs('tasks.read')
  list(
    @Uow() uow: UnitOfWork,
    @Param('id') id: string,
    @Query() page: Paging,
  ): Promise<OpenPage<ControlMessage>> {
    return this.messages.list(uow, id, page);
  }

  /** Send a control message; needs an Idempotency-Key. */
  @Post('runs/:id/control-messages')
  @Needs('tasks.write')
  send(
    @Uow() uow: UnitOfWork,
    @Param('id') id: string,
    @Body() body: NewMessage,
  ): Promise<ControlMessageResult> {
    return this.messages.send(uow, id, body);
  }

  /** Resolve the oldest open control message. */
  @PostVerb('runs/:id/control-messages/:messageId', 'acknowledge')
  @Needs('tasks.claim')
  acknowledge(
    @Uow() uow: UnitOfWork,
    @Param('id') id: string,
    @Param('messageId') messageId: string,
    @Body() body: Acknowledgement,
  ): Promise<ControlMessageResult> {
    return this.messages.acknowledge(uow, id, messageId, body);
  }
}
